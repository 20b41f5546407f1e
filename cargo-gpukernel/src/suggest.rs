//! "Did you mean": the known name that is nearest to an unknown one.

use std::sync::LazyLock;

use gpukernel_model::manifest::ChipFilter;
use gpukernel_model::{Backend, Chip, ChipError};
use regex::Regex;

/// A question that offers the nearest of `known`, if one is near.
pub(crate) fn nearest<T: ToString>(
    name: &str,
    known: impl IntoIterator<Item = T>,
) -> Option<String> {
    let name = name.to_lowercase();
    let known = known.into_iter().map(|known| known.to_string());
    // Among equals, one that differs only in punctuation wins: `sm90` is `sm_90`, not `sm_90a`.
    let letters = |text: &str| text.replace(['_', '-', ' ', '.'], "");
    let distance = |known: &String| strsim::osa_distance(&letters(&name), &letters(known));
    let best = known.min_by_key(|known| (distance(known), known.len().abs_diff(name.len())))?;
    (distance(&best) <= (name.len() / 3).max(1)).then(|| format!("did you mean `{best}`?"))
}

/// What to say after `error`.
pub(crate) fn for_chip(error: &ChipError) -> String {
    let near = match error {
        ChipError::Unknown { name } => nearest(&respelled(name), Chip::known()),
        _ => None,
    };
    near.unwrap_or_else(|| {
        "chips are named like `sm_80`, `sm_90a`, `gfx942:xnack+`, `gfx11-generic` and `cpu`".into()
    })
}

/// What to say after `error`, where a back end would have done too.
pub(crate) fn for_filter(error: &ChipError) -> String {
    let ChipError::Unknown { name } = error else { return for_chip(error) };
    let known = Backend::ALL.map(ChipFilter::Backend).into_iter();
    nearest(&respelled(name), known.chain(Chip::known().map(ChipFilter::Chip)))
        .unwrap_or_else(|| "name a chip, or one of the back ends `nvvm`, `rocdl` and `cpu`".into())
}

/// A chip as nvcc, CMake or PyTorch name it (`compute_80`, `80-real`, `8.0+PTX`), in our spelling.
fn respelled(name: &str) -> String {
    static NVIDIA: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)^(?:compute_?)?(\d+)\.?(\d[af]?)(?:\+ptx|-real|-virtual)?$")
            .expect("the pattern is valid")
    });
    let of_amd = format!("gfx{name}");
    if of_amd.parse::<Chip>().is_ok() {
        of_amd
    } else {
        NVIDIA.replace(name, "sm_$1$2").into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn usual_misspellings_find_their_chip() {
        for (wrong, right) in
            [("SM_90", "sm_90"), ("sm90", "sm_90"), ("sm-90a", "sm_90a"), ("GFX90A", "gfx90a")]
        {
            assert_eq!(nearest(wrong, Chip::known()), Some(format!("did you mean `{right}`?")));
        }
        assert_eq!(nearest("hopper", Chip::known()), None);
    }

    #[test]
    fn other_tools_names_find_their_chip() {
        for name in ["compute_80", "8.0", "80", "8.0+PTX", "80-real"] {
            let error = name.parse::<Chip>().unwrap_err();
            assert_eq!([for_chip(&error), for_filter(&error)], ["did you mean `sm_80`?"; 2]);
        }
        assert_eq!(for_chip(&"942".parse::<Chip>().unwrap_err()), "did you mean `gfx942`?");
        assert_eq!(for_chip(&"12.0a".parse::<Chip>().unwrap_err()), "did you mean `sm_120a`?");
    }
}
