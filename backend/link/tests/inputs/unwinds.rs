//! Uses Rust's standard library: a thread, its local storage, and a panic that unwinds.

#[unsafe(no_mangle)]
extern "C" fn main() -> i32 {
    let panicked = std::thread::spawn(|| std::panic::resume_unwind(Box::new(2))).join();
    println!("{:?} 2", panicked.map(|()| ()).unwrap_err().downcast_ref::<i32>().unwrap());
    0
}
