//! Links the libupsweep that pkg-config knows, or else compiles the one in this repository.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

fn add_sources(build: &mut cc::Build, folder: &Path) -> io::Result<()> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    for path in paths {
        if path.is_dir() {
            add_sources(build, &path)?;
        // A build of the core inside its tree leaves a table of its own.
        } else if path.extension() == Some("c".as_ref()) && !path.ends_with("embedded.c") {
            build.file(path);
        }
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    if pkg_config::Config::new().atleast_version(env!("CARGO_PKG_VERSION")).probe("upsweep").is_ok() {
        return Ok(());
    }
    let root = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?).join("../../..");
    for input in ["include", "lib", "ops", "scripts/embed"] {
        println!("cargo::rerun-if-changed={}", root.join(input).display());
    }
    let table = PathBuf::from(env::var("OUT_DIR")?).join("embedded.c");
    let mut embed = Command::new(root.join("scripts/embed"));
    if !embed.arg(root.join("ops")).stdout(fs::File::create(&table)?).status()?.success() {
        return Err("scripts/embed failed".into());
    }

    let mut build = cc::Build::new();
    build.std("c11").define("_GNU_SOURCE", None).flag("-pthread").flag("-fvisibility=hidden").warnings(false);
    build.includes(["include", "lib", "ops"].map(|folder| root.join(folder))).file(table);
    add_sources(&mut build, &root.join("lib"))?;
    build.try_compile("upsweep")?;
    println!("cargo::rustc-link-lib=ffi");
    Ok(())
}
