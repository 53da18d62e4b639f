fn main() {
    spillcheck::run_specs("../specs")
}
