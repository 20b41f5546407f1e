//! The names that files have in settings and manifests: relative, with forward slashes.

use std::path::{Component, Path, PathBuf};

/// `path` without `.`, and without the `..` that can be resolved by spelling alone.
pub fn normalized(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => _ = normal.pop(),
            other => normal.push(other),
        }
    }
    normal
}

/// The name of `path` as seen from the absolute `base`, where a relative `path` starts too.
pub fn name_from(base: &Path, path: &Path) -> String {
    let (base, path) = (normalized(base), normalized(&base.join(path)));
    let shared = base.components().zip(path.components()).take_while(|(a, b)| a == b).count();
    let up = base.components().skip(shared).map(|_| "..".into());
    let down = path.components().skip(shared).map(|part| part.as_os_str().to_string_lossy());
    up.chain(down).collect::<Vec<_>>().join("/")
}

/// Whether something has appeared where the compiler found nothing: a file, or for a name that ends
/// in `/`, a folder too.
pub fn has_appeared(root: &Path, name: &str) -> bool {
    name.strip_suffix('/').map_or_else(|| root.join(name).is_file(), |it| root.join(it).exists())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_have_one_spelling() {
        let name = |path| name_from(Path::new("/ws/pkg"), Path::new(path));
        assert_eq!(name("./kernels//old/../a.mlir"), "kernels/a.mlir");
        assert_eq!(name("/ws/lib/a.bc"), "../lib/a.bc");
        assert_eq!(name("../pkg/a.ll"), "a.ll");
        assert_eq!(name("."), "");
    }
}
