//! Times one of winddown's interfaces on an input of one size.

#[cfg(feature = "full")]
mod exec;
#[cfg(feature = "full")]
mod files;
#[cfg(feature = "full")]
mod http;
mod levels;
mod measure;
mod page;
#[cfg(feature = "full")]
mod programs;
#[cfg(feature = "full")]
mod sdk;

use bench_protocol::interfaces::Case;

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [case, size] = &arguments[..] else { panic!("start this with bench/run") };
    let size = size.parse().unwrap();
    #[cfg(feature = "full")]
    if let Some(program) = programs::named(case) {
        return program(size);
    }
    let timing = match case.parse().unwrap() {
        Case::Plain | Case::Hooked => levels::on_tokio(size),
        Case::DropIn => levels::on_drop_in(size),
        Case::PageEvents => page::events(size),
        Case::PageTests => page::tests(size),
        #[cfg(feature = "full")]
        Case::SdkMessages => sdk::drain(size, 100),
        #[cfg(feature = "full")]
        Case::SdkBody => sdk::drain(1, size * 1000),
        #[cfg(feature = "full")]
        Case::HttpClients => http::serve(size, 100),
        #[cfg(feature = "full")]
        Case::HttpBody => http::serve(1, size * 1000),
        #[cfg(feature = "full")]
        Case::Files => files::many(size),
        #[cfg(feature = "full")]
        Case::FileMessages => files::messages(size),
        #[cfg(feature = "full")]
        Case::FileSteps => files::steps(size),
        #[cfg(feature = "full")]
        Case::ExecLines => exec::lines(size),
        #[cfg(feature = "full")]
        Case::ExecMessages => exec::messages(size),
        #[cfg(not(feature = "full"))]
        _ => panic!("this case needs the feature `full`"),
    };
    println!("{}", serde_json::to_string(&timing).unwrap());
}
