//! A report as a table, for a terminal or for Markdown. In both, a name is only ever text.

use comfy_table::{CellAlignment, Table, presets};

use super::{Change, Figures, Row};
use crate::shell::{counted, printable};

type Figure = fn(&Figures) -> Option<u64>;

/// Each column of numbers: its title, its figure, and its unit.
const FIGURES: [(&str, Figure, &str); 7] = [
    ("Registers", |it| it.registers.map(Into::into), ""),
    ("Spills", |it| it.spill_bytes.map(Into::into), ""),
    ("Stack", |it| it.stack_bytes.map(Into::into), ""),
    ("Shared", |it| Some(it.shared_bytes.into()), ""),
    ("Params", |it| Some(it.param_bytes.into()), ""),
    ("Occupancy", |it| it.occupancy_percent.map(Into::into), "%"),
    ("Image", |it| Some(it.image_bytes), ""),
];

const NAMES: [&str; 3] = ["Module", "Kernel", "Chip"];

/// One package's rows, for a terminal.
pub(crate) fn terminal(title: &str, rows: &[Row]) -> String {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).set_header(header(rows));
    table.add_rows(shown(rows).map(|row| cells(row, printable)));
    for column in table.column_iter_mut().skip(NAMES.len()).take(FIGURES.len()) {
        column.set_cell_alignment(CellAlignment::Right);
    }
    let table = shown(rows).next().map(|_| table.trim_fmt() + "\n").unwrap_or_default();
    format!("{}\n{table}{}{}", printable(title), emulations(rows, printable), summary(rows))
}

/// One package's rows, in GitHub's Markdown.
pub(crate) fn markdown(title: &str, rows: &[Row]) -> String {
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let mut text = format!("### {}\n\n", code_span(title));
    if shown(rows).next().is_some() {
        let header = header(rows);
        let is_figure = |title: &String| FIGURES.iter().any(|figure| figure.0 == title);
        let rule =
            header.iter().map(|title| if is_figure(title) { "--:" } else { "---" }.to_owned());
        let rule = line(rule.collect());
        text.extend([line(header), rule]);
        text.extend(shown(rows).map(|row| line(cells(row, code_span))));
        text.push('\n');
    }
    text + &emulations(rows, code_span) + &summary(rows)
}

/// A list of the instructions that do without tensor cores, with their kernels and chips.
fn emulations(rows: &[Row], name: fn(&str) -> String) -> String {
    let items = shown(rows).flat_map(|row| {
        let (kernel, module, chip) = (name(&row.kernel), name(&row.module), row.chip);
        row.emulated
            .iter()
            .map(move |it| format!("- {} in {kernel} of {module}, on {chip}\n", name(it)))
    });
    match String::from_iter(items) {
        list if list.is_empty() => list,
        list => format!("Emulated, without tensor cores:\n{list}\n"),
    }
}

/// Against a baseline, only what differs from it.
fn shown(rows: &[Row]) -> impl Iterator<Item = &Row> {
    rows.iter().filter(|row| row.change != Some(Change::Unchanged))
}

fn header(rows: &[Row]) -> Vec<String> {
    let change = rows.iter().any(|row| row.change.is_some()).then_some("Change");
    NAMES.into_iter().chain(FIGURES.map(|figure| figure.0)).chain(change).map(Into::into).collect()
}

fn cells(row: &Row, name: fn(&str) -> String) -> Vec<String> {
    let chip = row.host.iter().fold(row.chip.to_string(), |chip, host| format!("{chip} {host}"));
    let figures = FIGURES.iter().map(|&(_, figure, unit)| {
        let Some(now) = figure(&row.figures) else { return "-".to_owned() };
        match row.baseline.as_ref().and_then(figure).filter(|&then| then != now) {
            Some(then) => format!("{now}{unit} ({:+})", i128::from(now) - i128::from(then)),
            None => format!("{now}{unit}"),
        }
    });
    let change = row.change.map(|change| format!("{change:?}").to_lowercase());
    [&row.module, &row.kernel, &chip]
        .into_iter()
        .map(|text| name(text))
        .chain(figures)
        .chain(change)
        .collect()
}

fn summary(rows: &[Row]) -> String {
    let units =
        "Sizes are in bytes. Occupancy is for the kernel's own block size, or else 256 threads.\n";
    match rows.len() - shown(rows).count() {
        0 => units.to_owned(),
        same if same == rows.len() => {
            format!("No change from the baseline, in {}.\n", counted(same, "row"))
        }
        same => format!("Not shown: {} with no change. {units}", counted(same, "row")),
    }
}

/// `name` as a code span in a table, where nothing is markup, a link or a mention.
fn code_span(name: &str) -> String {
    let name = printable(name);
    let longest_run = name.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run + 1);
    let pad = if longest_run > 0 || name.is_empty() { " " } else { "" };
    // A backslash of the name's own must not undo the escape of the bar after it.
    let name = name.replace("\\|", "\\\u{200b}|").replace('|', "\\|");
    format!("{fence}{pad}{name}{pad}{fence}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_leaves_its_cell() {
        assert_eq!(code_span("scale<float>"), "`scale<float>`");
        assert_eq!(code_span("a|b\nc"), r"`a\|b\nc`");
        assert_eq!(code_span("`x``"), "``` `x`` ```");
    }
}
