//! Our SQS against moto's. `.ci/checks/aws` starts the server.

mod differences;
mod pair;
mod refusals;
mod sequences;
