fn main() -> std::process::ExitCode {
    spillcheck::cli::main()
}
