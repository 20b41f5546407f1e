//! "Did you mean": the known name that is nearest to an unknown one.

use gpukernel_model::manifest::ChipFilter;
use gpukernel_model::{Backend, Chip, ChipError};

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
        ChipError::Unknown { name } => nearest(name, Chip::known()),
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
    nearest(name, known.chain(Chip::known().map(ChipFilter::Chip)))
        .unwrap_or_else(|| "name a chip, or one of the back ends `nvvm`, `rocdl` and `cpu`".into())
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
}
