//! Reads the directives of PTX.

use super::{Image, Kernel};

pub(super) fn read(text: &str) -> Image {
    let word = |name| directive(text, name).unwrap_or_else(|| panic!("the PTX has no {name}"));
    Image {
        format: "ptx",
        target: word(".target").split(',').next().unwrap().to_owned(),
        ptx_version: Some(word(".version").replace('.', "").parse().unwrap()),
        kernels: text.split(".entry ").skip(1).map(kernel).collect(),
        variables: text.lines().filter_map(variable).collect(),
    }
}

fn directive<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    text.lines().find_map(|line| line.trim().strip_prefix(name)).map(str::trim)
}

fn variable(line: &str) -> Option<(String, usize)> {
    let words: Vec<_> = line.split([' ', ';']).collect();
    let [".visible", ".global" | ".const", ".align", _, ty, name, ..] = words[..] else {
        return None;
    };
    let (name, length) = name.trim_end_matches(']').split_once('[').unwrap_or((name, "1"));
    Some((
        name.to_owned(),
        ty[2..].parse::<usize>().unwrap() / 8 * length.parse::<usize>().unwrap(),
    ))
}

/// `text` starts after `.entry`.
fn kernel(text: &str) -> Kernel {
    let (symbol, rest) = text.split_once('(').unwrap();
    let (params, rest) = rest.split_once(')').unwrap();
    let (directives, _) = rest.split_once('{').unwrap();
    let sizes = |name| {
        let mut numbers = directive(directives, name)?.split(',');
        Some([(); 3].map(|()| numbers.next().map_or(1, |it| it.trim().parse::<u32>().unwrap())))
    };

    let mut end = 0_usize;
    let params = params.split(',').filter(|param| !param.trim().is_empty()).map(|param| {
        let (size, align) = size_and_alignment(param);
        let start = end.next_multiple_of(align);
        end = start + size;
        start..end
    });
    Kernel {
        max_threads: sizes(".maxntid").map_or(1024, |most| most.iter().product()),
        block: sizes(".reqntid"),
        cluster: sizes(".reqnctapercluster"),
        ..Kernel::new(symbol.trim(), params.collect())
    }
}

fn size_and_alignment(param: &str) -> (usize, usize) {
    let bytes = |ty: &str| ty[2..].parse::<usize>().unwrap() / 8;
    match param.split_whitespace().collect::<Vec<_>>()[..] {
        [".param", ".align", align, ty, name] => {
            let (_, length) = name.trim_end_matches(']').split_once('[').unwrap();
            (bytes(ty) * length.parse::<usize>().unwrap(), align.parse().unwrap())
        }
        // A later `.align` is that of what a pointer points at.
        [".param", ty, ..] => (bytes(ty), bytes(ty)),
        _ => panic!("cannot read the parameter `{param}`"),
    }
}
