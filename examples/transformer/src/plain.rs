//! The same model in plain Rust.

use crate::{CONTEXT, HEAD, PROMPT, Text, WIDTH, Weights, frequencies};

pub(crate) fn generate(weights: &Weights<Vec<f32>>) -> Text {
    let mut caches = vec![Vec::<[Vec<f32>; 2]>::new(); weights.layers.len()];
    let mut text = Text { tokens: PROMPT.to_vec(), scores: Vec::new() };
    for position in 0..CONTEXT {
        let mut x = weights.embedding[text.tokens[position] as usize * WIDTH..][..WIDTH].to_vec();
        for ([inward, outward, up, down], cache) in weights.layers.iter().zip(&mut caches) {
            let qkv = product(inward, &normalized(&x));
            let [query, key] = [0, WIDTH].map(|at| turned(&qkv[at..][..WIDTH], position));
            cache.push([key, qkv[2 * WIDTH..].to_vec()]);
            add(&mut x, &product(outward, &attend(&query, cache)));
            let hidden =
                product(up, &normalized(&x)).into_iter().map(|it| it / (1.0 + (-it).exp()));
            add(&mut x, &product(down, &hidden.collect::<Vec<_>>()));
        }
        text.scores = product(&weights.scoring, &normalized(&x));
        if position + 1 == text.tokens.len() {
            let best = (0..).zip(&text.scores).max_by(|a, b| a.1.total_cmp(b.1));
            text.tokens.extend(best.map(|it| it.0));
        }
    }
    text
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn add(x: &mut [f32], more: &[f32]) {
    x.iter_mut().zip(more).for_each(|(x, more)| *x += more);
}

fn product(matrix: &[f32], x: &[f32]) -> Vec<f32> {
    matrix.chunks(x.len()).map(|row| dot(row, x)).collect()
}

fn normalized(x: &[f32]) -> Vec<f32> {
    let root = (dot(x, x) / x.len() as f32).sqrt();
    x.iter().map(|it| it / root).collect()
}

fn turned(x: &[f32], position: usize) -> Vec<f32> {
    let turn = |(&[a, b], frequency): (&[f32; 2], f32)| {
        let (sin, cos) = (position as f32 * frequency).sin_cos();
        [a * cos - b * sin, a * sin + b * cos]
    };
    x.as_chunks().0.iter().zip(frequencies().into_iter().cycle()).flat_map(turn).collect()
}

fn attend(query: &[f32], cache: &[[Vec<f32>; 2]]) -> Vec<f32> {
    let mixed = |at: usize| {
        let head = at / HEAD * HEAD;
        let score = |key: &[f32]| dot(&query[head..][..HEAD], &key[head..]) / (HEAD as f32).sqrt();
        let weights: Vec<_> = cache.iter().map(|[key, _]| score(key).exp()).collect();
        let values: Vec<_> = cache.iter().map(|[_, value]| value[at]).collect();
        dot(&weights, &values) / weights.iter().sum::<f32>()
    };
    (0..WIDTH).map(mixed).collect()
}
