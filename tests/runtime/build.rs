//! Makes several modules of each template, which the rules in Cargo.toml give different options.

use std::path::PathBuf;
use std::{env, fs};

const TEMPLATES: [(&str, &[&str]); 3] = [
    (include_str!("templates/fixed.mlir"), &["bare_index64", "bare_index32"]),
    (
        include_str!("templates/open.mlir"),
        &["compact_index64", "compact_index32", "descriptor_index64", "descriptor_index32"],
    ),
    (include_str!("templates/simt.mlir"), &["simt_wave32", "simt_wave64"]),
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let out_dir = PathBuf::from(env::var("OUT_DIR")?);
    let mut build = gpukernel_build::Build::new();
    for (template, names) in TEMPLATES {
        for name in names {
            let path = out_dir.join(format!("{name}.mlir"));
            fs::write(&path, template.replace("@template", &format!("@{name}")))?;
            build.source(path);
        }
    }
    Ok(build.try_build()?)
}
