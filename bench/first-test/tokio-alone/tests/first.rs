#[tokio::test]
async fn the_worker_stops() {
    let (stop, stopped) = tokio::sync::oneshot::channel();
    let worker = tokio::spawn(stopped);
    stop.send(()).unwrap();
    tokio::time::timeout(std::time::Duration::from_secs(30), worker).await.unwrap().unwrap().unwrap();
}
