//! The fake queue under the real AWS SDK, and beside moto. The manual's examples for the SDK run here.

#[doc = include_str!("../../../docs/aws-sdk.md")]
pub mod manual {}
