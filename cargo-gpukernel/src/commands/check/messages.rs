//! A diagnostic as a `compiler-message` of Cargo's JSON.

use std::fs;
use std::path::Path;

use cargo_metadata::Package;
use gpukernel_model::{Diagnostic, Location};
use serde_json::{Value, json};

use crate::shell::{Shown, token_at};

pub(super) fn of(Shown { diagnostic, rendered }: &Shown, package: &Package) -> Value {
    let Diagnostic { severity, location, labels, notes, help, .. } = diagnostic;
    let script = package.targets.iter().find(|it| it.is_custom_build());
    let own = location.as_ref().filter(|it| it.file.is_some());
    let mut spans = Vec::from_iter(own.map(|it| span(it, true, None)));
    spans.extend(labels.iter().map(|it| span(&it.location, false, Some(&it.message))));

    // rust-analyzer drops what is in a file that it has not loaded, as it has no `.cu` file unless
    // the editor sends it one. So such a diagnostic is at the build script too, with a link.
    let file = own.and_then(|it| it.file.as_deref()).unwrap_or_default();
    if let Some(script) = script.filter(|_| !file.ends_with(".rs") && !file.ends_with(".toml")) {
        let text = fs::read_to_string(&script.src_path).unwrap_or_default();
        let call =
            text.lines().zip(1..).find_map(|(it, line)| Some((line, it.find("gpukernel_build")?)));
        let (line, start) = call.unwrap_or((1, 0));
        let call =
            Location { file: Some(script.src_path.to_string()), line, column: start as u32 + 1 };
        let name = Path::new(file).strip_prefix(package.manifest_path.with_file_name(""));
        let name = name.unwrap_or(file.as_ref()).display();
        spans.push(span(&call, true, own.map(|it| format!("at {name}:{}", it.line)).as_deref()));
        spans.extend(own.map(|it| span(it, false, Some("in this kernel"))));
    }

    let child = |level, message: &String| json!({ "message": message, "code": null, "level": level, "spans": [], "children": [], "rendered": null });
    let children =
        notes.iter().map(|it| child("note", it)).chain(help.iter().map(|it| child("help", it)));
    json!({
        "reason": "compiler-message",
        "package_id": package.id,
        "manifest_path": package.manifest_path,
        "target": script.or(package.targets.first()),
        "message": {
            "$message_type": "diagnostic",
            "message": diagnostic.message,
            "code": null,
            "level": severity,
            "spans": spans,
            "children": Vec::from_iter(children),
            "rendered": format!("{rendered}\n"),
        },
    })
}

/// rustc counts columns in characters, and we in bytes.
fn span(
    Location { file, line, column }: &Location,
    is_primary: bool,
    label: Option<&str>,
) -> Value {
    let bytes = fs::read(file.as_deref().unwrap_or_default()).unwrap_or_default();
    let mut lines = bytes.split_inclusive(|&it| it == b'\n');
    let line = (*line).max(1);
    let before: usize = lines.by_ref().take(line as usize - 1).map(<[u8]>::len).sum();
    let text = String::from_utf8_lossy(lines.next().unwrap_or_default());
    let text = text.trim_start_matches('\u{feff}').trim_end();
    let token = token_at(text, *column);
    let [start, end] = [token.start, token.end].map(|it| text[..it].chars().count() + 1);
    json!({
        "file_name": file,
        "byte_start": before + token.start,
        "byte_end": before + token.end,
        "line_start": line,
        "line_end": line,
        "column_start": start,
        "column_end": end,
        "is_primary": is_primary,
        "text": [{ "text": text, "highlight_start": start, "highlight_end": end }],
        "label": label,
        "suggested_replacement": null,
        "suggestion_applicability": null,
        "expansion": null,
    })
}
