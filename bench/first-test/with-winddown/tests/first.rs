#[winddown::test]
async fn the_worker_stops() {
    let (stop, stopped) = tokio::sync::oneshot::channel();
    let worker = tokio::spawn(stopped);
    winddown::shutdown_requested().await;
    stop.send(()).unwrap();
    winddown::stops_within(std::time::Duration::from_secs(30), worker).await.unwrap().unwrap();
}
