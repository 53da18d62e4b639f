/// The system's allocator takes a tenth of the fuzzer's time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    spillcheck::cli::main()
}
