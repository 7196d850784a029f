//! Carries a measurement into the jobs and tasks that its code hands to other threads.

/// Wraps a job, so that its allocations count towards the measurements that are running where
/// `carry` is called, whichever thread runs the job. They also appear in those measurements' sites,
/// and count against their budgets.
///
/// ```
/// # #[global_allocator] static ALLOC: boxscore::Alloc = boxscore::Alloc::system();
/// let workers = rayon::ThreadPoolBuilder::new().build().unwrap();
/// let (_, stats) = boxscore::measure(|| workers.install(boxscore::carry(|| vec![0u8; 4096])));
/// assert!(stats.bytes >= 4096);
/// ```
///
/// What the job does after a measurement has ended counts nowhere.
pub fn carry<T>(job: impl FnOnce() -> T) -> impl FnOnce() -> T {
    let carrier = Carrier::current();
    move || carrier.run(job)
}

/// Wraps a future that is to be spawned as a task, so that its allocations count towards the
/// measurements that are running where `carry_future` is called, whichever thread polls it. For a
/// closure, use [`carry`].
///
/// ```
/// # #[global_allocator] static ALLOC: boxscore::Alloc = boxscore::Alloc::system();
/// # tokio::runtime::Runtime::new().unwrap().block_on(async {
/// let request = async { tokio::spawn(boxscore::carry_future(async { vec![0u8; 4096] })).await };
/// let (_, stats) = boxscore::measure_future(request).await;
/// assert!(stats.bytes >= 4096);
/// # });
/// ```
pub fn carry_future<F: Future>(task: F) -> impl Future<Output = F::Output> {
    boxscore_runtime::carry_future(task)
}

/// A reusable form of [`carry`], for work that runs many times or that is sent as a message.
///
/// ```
/// # #[global_allocator] static ALLOC: boxscore::Alloc = boxscore::Alloc::system();
/// use rayon::prelude::*;
///
/// let (_, stats) = boxscore::measure(|| {
///     let carrier = boxscore::Carrier::current();
///     (0..100).into_par_iter().for_each(|_| carrier.run(|| drop(std::hint::black_box(vec![0u8; 4096]))));
/// });
/// assert!(stats.bytes >= 100 * 4096);
/// ```
#[doc(inline)]
pub use boxscore_runtime::Carrier;
