//! A value in the settings, together with its place in the manifest.

use std::fs;
use std::ops::Range;
use std::path::Path;

use gpukernel_model::Location;
use serde_json::Value;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

/// The text of a manifest, for the places in it. Values come from elsewhere, since a published
/// crate's workspace settings and those of `--set` are in no manifest.
#[derive(Debug, Default)]
pub(crate) struct Document {
    file: String,
    text: String,
}

impl Document {
    pub(crate) fn new(file: impl Into<String>, text: &str) -> Self {
        Self { file: file.into(), text: text.trim_start_matches('\u{feff}').to_owned() }
    }

    /// The manifest at `path`. One that cannot be read has no places.
    pub(crate) fn read(path: &Path) -> Self {
        Self::new(path.to_string_lossy(), &fs::read_to_string(path).unwrap_or_default())
    }

    /// The syntax of `[TABLE.metadata.gpukernel]`.
    pub(crate) fn syntax(&self, table: &str) -> Option<Spanned<DeValue<'_>>> {
        let root = DeTable::parse(&self.text).ok()?;
        root.get_ref().get(table)?.get_ref().get("metadata")?.get_ref().get("gpukernel").cloned()
    }

    fn locate(&self, span: Range<usize>) -> Location {
        let before = &self.text[..span.start];
        let line_start = before.rfind('\n').map_or(0, |end| end + 1);
        Location {
            file: Some(self.file.clone()),
            line: before.matches('\n').count() as u32 + 1,
            column: (span.start - line_start) as u32 + 1,
        }
    }
}

/// A value, with its key and syntax.
#[derive(Clone, Copy)]
pub(crate) struct Node<'a> {
    /// Its key; for an entry of a list, the list's.
    pub(super) key: &'a str,
    pub(super) value: &'a Value,
    syntax: Option<&'a Spanned<DeValue<'a>>>,
    key_start: Option<usize>,
    document: &'a Document,
}

impl<'a> Node<'a> {
    /// A whole table of settings.
    pub(crate) fn root(
        value: &'a Value,
        document: &'a Document,
        syntax: Option<&'a Spanned<DeValue<'a>>>,
    ) -> Self {
        Self { key: "metadata.gpukernel", value, syntax, key_start: None, document }
    }

    /// Where the value is.
    pub(super) fn location(self) -> Option<Location> {
        self.syntax.map(|syntax| self.document.locate(syntax.span()))
    }

    /// Where the key is.
    pub(super) fn key_location(self) -> Option<Location> {
        self.key_start.map(|start| self.document.locate(start..start))
    }

    /// The values in a table.
    pub(super) fn fields(self) -> Option<Vec<Self>> {
        // Among the values, a date looks like a table with one odd key.
        let syntax = match self.syntax {
            Some(syntax) => Some(syntax.get_ref().as_table()?),
            None => None,
        };
        let fields = self.value.as_object()?.iter().map(|(key, value)| {
            let entry = syntax.and_then(|table| table.get_key_value(key.as_str()));
            let (key_start, syntax) = entry.map(|(key, value)| (key.span().start, value)).unzip();
            Self { key, value, syntax, key_start, ..self }
        });
        let mut fields: Vec<_> = fields.collect();
        fields.sort_by_key(|field| field.key_start);
        Some(fields)
    }

    /// The values in a list.
    pub(super) fn entries(self) -> Option<Vec<Self>> {
        let entries = self.value.as_array()?.iter().enumerate().map(|(index, value)| {
            let syntax = self.syntax.and_then(|syntax| syntax.get_ref().get(index));
            Self { value, syntax, ..self }
        });
        Some(entries.collect())
    }
}
