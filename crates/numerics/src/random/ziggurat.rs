//! Exponential and normal numbers by the ziggurat method of Marsaglia and Tsang.
//!
//! The density is covered by 256 stacked layers of equal area. One word picks a layer (its low 8 bits) and a point
//! across it (its top 53). Nearly always the point lies under the next layer too, and is the answer.

use super::stream::{Stream, UNIT_STEP, unit_uniform};

const LAYERS: usize = 256;

/// Where the bottom layer gives way to the tail.
const EXPONENTIAL_TAIL: f64 = 7.697_117_470_131_05;
const NORMAL_TAIL: f64 = 3.654_152_885_361_009;

static EXPONENTIAL: Ziggurat =
    Ziggurat::new(Density::Exponential, EXPONENTIAL_TAIL, 4.541_343_538_414_966e-4, 3.949_659_822_581_557e-3);
static NORMAL: Ziggurat =
    Ziggurat::new(Density::Normal, NORMAL_TAIL, 1.260_285_930_498_598e-3, 4.928_673_233_974_655e-3);

enum Density {
    /// exp(-x)
    Exponential,
    /// exp(-x² / 2)
    Normal,
}

#[derive(Clone, Copy)]
struct Layer {
    /// The layer's width over 2^53.
    step: f64,
    /// The width of the layer above: up to here, this one is wholly under the density.
    core: f64,
}

struct Ziggurat {
    layers: [Layer; LAYERS],
    /// Layer `i` reaches from `heights[i]` to `heights[i + 1]`.
    heights: [f64; LAYERS + 1],
}

impl Ziggurat {
    const fn new(density: Density, tail: f64, height_at_tail: f64, area: f64) -> Self {
        let mut layers = [Layer { step: area / height_at_tail * UNIT_STEP, core: tail }; LAYERS];
        let mut heights = [height_at_tail; LAYERS + 1];
        heights[0] = 0.0;
        let mut i = 1;
        while i < LAYERS {
            let width = layers[i - 1].core;
            heights[i + 1] = heights[i] + area / width;
            let core = match density {
                _ if i == LAYERS - 1 => 0.0,
                Density::Exponential => -const_ln(heights[i + 1]),
                Density::Normal => const_sqrt(-2.0 * const_ln(heights[i + 1])),
            };
            layers[i] = Layer { step: width * UNIT_STEP, core };
            i += 1;
        }
        Self { layers, heights }
    }

    /// The layer and the point that `bits` choose, and whether the point is in the layer's core.
    #[inline(always)]
    fn point(&self, bits: u64) -> (usize, f64, bool) {
        let index = usize::from(bits as u8);
        let layer = &self.layers[index];
        let x = (bits >> 11) as f64 * layer.step;
        (index, x, x < layer.core)
    }

    fn height_in(&self, layer: usize, stream: &mut Stream) -> f64 {
        self.heights[layer] + (self.heights[layer + 1] - self.heights[layer]) * unit_uniform(stream)
    }
}

/// The logarithm of `x` in (0, 1], by the series of atanh. `libm` cannot be called while compiling.
const fn const_ln(mut x: f64) -> f64 {
    let mut doublings = 0.0;
    while x < 0.7 {
        x *= 2.0;
        doublings += 1.0;
    }
    let ratio = (x - 1.0) / (x + 1.0);
    let (mut sum, mut odd) = (0.0, 31.0);
    while odd > 0.0 {
        sum = sum * ratio * ratio + 1.0 / odd;
        odd -= 2.0;
    }
    2.0 * ratio * sum - doublings * std::f64::consts::LN_2
}

/// The square root of `x` between 0.01 and 100, by Newton's method.
const fn const_sqrt(x: f64) -> f64 {
    let (mut root, mut steps) = (1.0, 0);
    while steps < 12 {
        root = 0.5 * (root + x / root);
        steps += 1;
    }
    root
}

/// An exponential number with mean 1.
#[inline(always)]
pub fn standard_exponential(stream: &mut Stream) -> f64 {
    let (layer, x, in_core) = EXPONENTIAL.point(stream.next_u64());
    if in_core { x } else { aside(stream, |stream| exponential_edge(layer, x, stream)) }
}

/// Lends a rare path a copy of the stream, so that the common path can keep the stream in registers.
#[inline(always)]
fn aside(stream: &mut Stream, draw: impl FnOnce(&mut Stream) -> f64) -> f64 {
    let mut copy = *stream;
    let value = draw(&mut copy);
    *stream = copy;
    value
}

#[cold]
#[inline(never)]
fn exponential_edge(layer: usize, x: f64, stream: &mut Stream) -> f64 {
    if layer == 0 {
        EXPONENTIAL_TAIL - libm::log(1.0 - unit_uniform(stream))
    } else if is_under_exponential(layer, x, EXPONENTIAL.height_in(layer, stream)) {
        x
    } else {
        standard_exponential(stream)
    }
}

/// Whether a height is less than `exp(-x)`. Two terms of a series from the layer's corner, and three, nearly always
/// tell. Their margin is far above the error of the table.
fn is_under_exponential(layer: usize, x: f64, height: f64) -> bool {
    const MARGIN: f64 = 1e-9;
    let (corner, past) = (EXPONENTIAL.heights[layer + 1], x - EXPONENTIAL.layers[layer].core);
    let (least, most) = (corner * (1.0 - past - MARGIN), corner * (1.0 - past + 0.5 * past * past + MARGIN));
    height < least || height < most && height < libm::exp(-x)
}

/// A normal number with mean 0 and standard deviation 1.
#[inline(always)]
pub fn standard_normal(stream: &mut Stream) -> f64 {
    let bits = stream.next_u64();
    let (layer, x, in_core) = NORMAL.point(bits);
    let size = if in_core { x } else { aside(stream, |stream| normal_edge(layer, x, stream)) };
    let sign = (bits >> 8) << 63;
    f64::from_bits(size.to_bits() | sign)
}

#[cold]
#[inline(never)]
fn normal_edge(layer: usize, x: f64, stream: &mut Stream) -> f64 {
    if layer == 0 {
        loop {
            let beyond = standard_exponential(stream) / NORMAL_TAIL;
            if 2.0 * standard_exponential(stream) >= beyond * beyond {
                return NORMAL_TAIL + beyond;
            }
        }
    } else if NORMAL.height_in(layer, stream) < libm::exp(-0.5 * x * x) {
        x
    } else {
        standard_normal(stream).abs()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bounds_at_an_edge_decide_as_the_density_does() {
        for layer in 1..LAYERS {
            let (near, far) = (EXPONENTIAL.layers[layer].core, EXPONENTIAL.layers[layer - 1].core);
            for x in (0..=20).map(|step| near + (far - near) * f64::from(step) / 20.0) {
                let density = libm::exp(-x);
                assert!(
                    is_under_exponential(layer, x, density.next_down()) && !is_under_exponential(layer, x, density)
                );
            }
        }
    }

    #[test]
    fn layers_follow_the_density_and_end_at_its_peak() {
        for i in 0..LAYERS {
            let (x, z) = (EXPONENTIAL.layers[i].core, NORMAL.layers[i].core);
            assert!((EXPONENTIAL.heights[i + 1] / libm::exp(-x) - 1.0).abs() < 1e-12, "exponential layer {i}");
            assert!((NORMAL.heights[i + 1] / libm::exp(-0.5 * z * z) - 1.0).abs() < 1e-12, "normal layer {i}");
        }
    }
}
