fn main() {
    println!("cargo:rerun-if-changed=build.rs");
    assert!(!std::env::var("LD_PRELOAD").unwrap_or_default().contains("libheapprof"));
}
