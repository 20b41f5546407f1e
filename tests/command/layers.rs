//! The command's modules import each other in one direction only.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use regex::Regex;
use walkdir::WalkDir;

/// For each module at the top of the command, the others that it or one below it names.
fn imports() -> BTreeMap<String, BTreeSet<String>> {
    let path = Regex::new(r"\bcrate::(?:(\w+)|\{([^;]*)\};)").unwrap();
    let folder = support::repository().join("cargo-gpukernel/src");
    let mut imports = BTreeMap::<_, BTreeSet<_>>::new();
    for file in WalkDir::new(&folder).into_iter().map(|entry| entry.unwrap().into_path()) {
        if file.extension() != Some("rs".as_ref()) || file.ends_with("tests.rs") {
            continue;
        }
        let top = file.strip_prefix(&folder).unwrap().iter().next().unwrap().to_str().unwrap();
        let (module, text) = (top.trim_end_matches(".rs"), fs::read_to_string(&file).unwrap());
        let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
        let lists = path.captures_iter(code).filter_map(|found| found.get(1).or(found.get(2)));
        let names = lists.flat_map(|list| list.as_str().split(',')).map(str::trim);
        let others = names.filter(|&name| name != module).map(str::to_owned);
        imports.entry(module.to_owned()).or_default().extend(others);
    }
    imports
}

#[test]
fn no_modules_import_each_other_in_a_circle() {
    let mut left = imports();
    assert!(left["session"].contains("pool"), "the imports were not read: {left:?}");
    while let Some(lowest) =
        left.keys().find(|name| left[*name].iter().all(|other| !left.contains_key(other))).cloned()
    {
        left.remove(&lowest);
    }
    assert!(left.is_empty(), "these are in a circle, or import one: {left:#?}");
}
