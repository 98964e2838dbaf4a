//! What the service needs of its database and its queue. Errors that have nothing to do with stopping are left out.

/// A connection pool.
pub trait Database: Clone + Send + Sync + 'static {
    fn execute(&self, statement: &'static str) -> impl Future<Output = ()> + Send;

    /// Waits for the statements under way, and refuses later ones.
    fn close(&self) -> impl Future<Output = ()> + Send;
}

/// A queue of orders to fulfil, with a visibility timeout of two minutes.
pub trait Jobs: Send + Sync + 'static {
    type Job: Send + Sync;

    /// Waits up to 20 s for a job.
    fn receive(&self) -> impl Future<Output = Option<Self::Job>> + Send;

    /// Takes up to a minute, and says whether it succeeded.
    fn fulfil(&self, job: &Self::Job) -> impl Future<Output = bool> + Send;

    fn delete(&self, job: &Self::Job) -> impl Future<Output = ()> + Send;

    /// Hands the job to another worker at once.
    fn release(&self, job: &Self::Job) -> impl Future<Output = ()> + Send;
}
