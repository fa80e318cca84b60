//! Random streams and the samplers of the language.
//!
//! A seed gives the same numbers in every release and on every machine. Keys, the generator, the algorithms and the
//! order of their arithmetic are therefore frozen, and golden values in the tests pin them.

mod continuous;
mod counts;
mod distribution;
mod joint;
mod law;
mod log_concave;
mod marginal;
mod sample;
mod stream;
mod truncated;
mod ziggurat;

pub use crate::special::Tails;
pub use continuous::log_variance;
pub use distribution::{Distribution, Impossible};
pub use joint::{Group, JointDraw, LATIN_BLOCK, Part, copula_root};
pub use law::Law;
pub(crate) use law::first_whole;
pub use marginal::Marginal;
pub use sample::{pick, sample, sample_ahead};
pub use stream::{Stream, key, mix, unit_uniform};
pub use truncated::sample_between;
pub use ziggurat::{standard_exponential, standard_normal};
