//! Draws a diagnostic as rustc does, with an excerpt of each place that it names.

use std::fs;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Element, Group, Level, Origin, Renderer, Snippet};
use gpukernel_model::{Diagnostic, Location, Severity};

use super::{Subject, printable};

/// The text of `diagnostic`, with colours. `shorten` gives the name to show for a file.
pub(super) fn render(
    diagnostic: &Diagnostic,
    subject: Option<Subject<'_>>,
    shorten: &dyn Fn(&str) -> String,
) -> String {
    if let Some(rendered) = &diagnostic.rendered {
        let help = diagnostic.help.iter().map(|help| format!("\n  = help: {help}"));
        return rendered.trim_end().to_owned() + &help.collect::<String>();
    }
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
    };
    let primary = diagnostic.location.iter().map(|location| excerpt(location, None, shorten));
    let labels = diagnostic.labels.iter();
    let others = labels.map(|label| excerpt(&label.location, Some(&label.message), shorten));
    let subject = subject.map(|Subject { module, chips }| {
        let chips: Vec<_> = chips.iter().map(ToString::to_string).collect();
        match chips.is_empty() {
            true => format!("in the host code of the module `{module}`"),
            false => format!("in the module `{module}`, for {}", chips.join(", ")),
        }
    });
    let lines = |text: &String| text.lines().map(printable).collect::<Vec<_>>().join("\n");
    let notes =
        subject.iter().chain(&diagnostic.notes).map(|text| Level::NOTE.message(lines(text)));
    let group = Group::with_title(level.primary_title(printable(&diagnostic.message)))
        .elements(primary.chain(others).flatten())
        .elements(notes)
        .elements(diagnostic.help.iter().map(|text| Level::HELP.message(lines(text))));
    Renderer::styled().render(&[group])
}

/// The line at `location`, marked; or just the file's name where there is no such line of text.
fn excerpt(
    location: &Location,
    label: Option<&str>,
    shorten: &dyn Fn(&str) -> String,
) -> Vec<Element<'static>> {
    let file = location.file.as_deref().unwrap_or_default();
    let (name, number, label) = (shorten(file), location.line as usize, label.map(printable));
    let Some(line) = read_line(file, number) else {
        let origin = Origin::path(name);
        let origin = if number == 0 { origin } else { origin.line(number) };
        let label = label.map(|label| Level::NOTE.message(label).into());
        return [origin.into()].into_iter().chain(label).collect();
    };
    let kind = if label.is_some() { AnnotationKind::Context } else { AnnotationKind::Primary };
    let mark = kind.span(token_at(&line, location.column)).label(label);
    vec![Snippet::source(line).line_start(number).path(name).annotation(mark).into()]
}

fn read_line(file: &str, number: usize) -> Option<String> {
    // A source can claim any path as its origin, and reading a device or a pipe may never end.
    fs::metadata(file).ok().filter(fs::Metadata::is_file)?;
    let bytes = fs::read(file).ok().filter(|bytes| !bytes.contains(&0))?;
    let text = String::from_utf8_lossy(&bytes);
    let mut lines = text.trim_start_matches('\u{feff}').split('\n');
    Some(lines.nth(number.checked_sub(1)?)?.trim_end().to_owned())
}

/// The string or word that starts at `column`; for column 0, the whole line.
pub(crate) fn token_at(line: &str, column: u32) -> Range<usize> {
    let Some(start) = (column as usize).checked_sub(1) else {
        return line.len() - line.trim_start().len()..line.len();
    };
    let start = line.floor_char_boundary(start);
    let mut rest = line[start..].chars();
    let Some(first) = rest.next() else { return start..start };
    let rest = rest.as_str();
    let length = if matches!(first, '"' | '\'') {
        rest.find(first).map_or(0, |quote| quote + 1)
    } else {
        rest.find(|c: char| !c.is_alphanumeric() && !"_.-".contains(c)).unwrap_or(rest.len())
    };
    start..start + first.len_utf8() + length
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn check(line: &str, column: u32, marked: &str) {
        assert_eq!(&line[token_at(line, column)], marked);
    }

    #[test]
    fn the_mark_covers_one_token() {
        check("  %0 = arith.addf %a, %b", 8, "arith.addf");
        check("targets = [\"sm 90\", 1]", 12, "\"sm 90\"");
        check("  gpu.return", 0, "gpu.return");
        check("é = 1", 2, "é");
        check("short", 99, "");
    }
}
