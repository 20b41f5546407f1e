//! A tiny transformer with seeded weights, on a device and in plain Rust.

mod on_device;
mod plain;

mod kernels {
    gpukernel::include_kernels!();
}

use std::time::Duration;

use gpukernel::Device;
use kernels::dense::{CONTEXT, HEAD, VOCABULARY, WIDTH};

const LAYERS: usize = 2;
const HIDDEN: usize = 4 * WIDTH;
const PROMPT: [u32; 3] = [7, 42, 19];

/// Matrices lie row by row.
struct Weights<T> {
    embedding: T,
    /// Each has those for the query, key and value, for the heads' results, and for up and down.
    layers: Vec<[T; 4]>,
    scoring: T,
}

impl Weights<Vec<f32>> {
    fn seeded() -> Self {
        let mut random = fastrand::Rng::with_seed(1);
        let mut matrix = |(rows, columns): (usize, usize)| {
            let scale = 4.0 / (columns as f32).sqrt();
            (0..rows * columns).map(|_| (random.f32() - 0.5) * scale).collect()
        };
        let shapes = [(3 * WIDTH, WIDTH), (WIDTH, WIDTH), (HIDDEN, WIDTH), (WIDTH, HIDDEN)];
        Self {
            embedding: matrix((VOCABULARY, WIDTH)),
            layers: (0..LAYERS).map(|_| shapes.map(&mut matrix)).collect(),
            scoring: matrix((VOCABULARY, WIDTH)),
        }
    }
}

fn frequencies() -> [f32; HEAD / 2] {
    std::array::from_fn(|pair| 10_000_f32.powf(-2.0 * pair as f32 / HEAD as f32))
}

/// What a model has made of the prompt.
#[derive(Debug)]
pub struct Text {
    /// The prompt, and the tokens that follow it.
    pub tokens: Vec<u32>,
    /// The score of every token, at the last step.
    scores: Vec<f32>,
}

/// Generates a text on `device`, and checks it against plain Rust. Gives the time for a token too.
pub fn generate(device: &Device) -> Result<(Text, Duration), Box<dyn std::error::Error>> {
    let weights = Weights::seeded();
    let ((found, time), expected) =
        (on_device::generate(device, &weights)?, plain::generate(&weights));
    let is_close = found.scores.iter().zip(&expected.scores).all(|(a, b)| (a - b).abs() < 1e-3);
    if found.tokens != expected.tokens || !is_close {
        return Err(format!("the device gives {found:?}, and plain Rust {expected:?}").into());
    }
    Ok((found, time / CONTEXT as u32))
}

#[test]
fn the_text_is_that_of_plain_rust_and_is_not_one_token_over_and_over() {
    let (Text { tokens, .. }, _) = generate(&Device::open().unwrap()).unwrap();
    assert_eq!(tokens.len(), CONTEXT + 1);
    assert!(std::collections::BTreeSet::from_iter(&tokens).len() > 10, "{tokens:?}");
}
