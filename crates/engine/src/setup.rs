//! What may differ between runs of one compiled model.

use situa_model::{Instance, MemberId, Ticks};
use situa_numerics::random::JointDraw;
use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// It takes and gives numbers in the units that it was declared with. Lines of an error after the first become
/// a note.
pub type ExternFn = Arc<dyn Fn(&[f64]) -> Result<f64, String> + Send + Sync>;

#[derive(Clone, Default)]
pub struct Setup {
    pub seed: u64,
    pub until: Option<Ticks>,
    /// Ends before `until` when nothing more can happen, as a run on the logical scale does.
    pub ends_when_idle: bool,
    /// Something may yet be done to it from outside, so it does not end when nothing more can happen.
    pub is_steered: bool,
    pub warmup: Ticks,
    /// Values for params that are not structural.
    pub params: Vec<(Instance, f64)>,
    /// The params whose values are drawn together, in place of their own draws.
    pub joint: Option<Arc<(Vec<Instance>, JointDraw)>>,
    /// The position of the option that a choice starts with.
    pub choices: Vec<(Instance, u32)>,
    /// Options that the director may not switch to.
    pub excluded: Vec<(Instance, u32)>,
    pub externs: HashMap<MemberId, ExternFn>,
    /// Whether notes and the director's acts are kept as events.
    pub log: bool,
    /// Whether a traced run tells when a delay stands still.
    pub tells_pauses: bool,
    /// The most bytes that this run and its look-aheads may take.
    pub memory: Option<usize>,
    /// Stops the run when it is set.
    pub interrupt: Arc<AtomicBool>,
}
