fn main() {
    // `include_dir!` cannot tell cargo that it read these.
    for folder in ["data", "experiments", "configs", "src/collect/java/jvm"] {
        println!("cargo::rerun-if-changed={folder}");
    }
}
