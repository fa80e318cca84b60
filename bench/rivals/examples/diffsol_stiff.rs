//! The problems of `bench/stiff` in diffsol, with exact Jacobians: diffsol_stiff PROBLEM bdf|esdirk TOLERANCE REPEATS

use diffsol::{FaerSparseLU, FaerSparseMat, NalgebraLU, NalgebraMat, OdeBuilder, OdeSolverMethod, Vector};
use std::array::from_fn;
use std::ops::{Add, Mul, Sub};

trait Number: Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Mul<f64, Output = Self> {
    fn of(value: f64) -> Self;
}

impl Number for f64 {
    fn of(value: f64) -> f64 {
        value
    }
}

/// A value and its derivative.
#[derive(Clone, Copy)]
struct Dual(f64, f64);

impl Number for Dual {
    fn of(value: f64) -> Dual {
        Dual(value, 0.0)
    }
}

impl Add for Dual {
    type Output = Dual;

    fn add(self, other: Dual) -> Dual {
        Dual(self.0 + other.0, self.1 + other.1)
    }
}

impl Sub for Dual {
    type Output = Dual;

    fn sub(self, other: Dual) -> Dual {
        Dual(self.0 - other.0, self.1 - other.1)
    }
}

impl Mul for Dual {
    type Output = Dual;

    fn mul(self, other: Dual) -> Dual {
        Dual(self.0 * other.0, self.0 * other.1 + self.1 * other.0)
    }
}

impl Mul<f64> for Dual {
    type Output = Dual;

    fn mul(self, factor: f64) -> Dual {
        Dual(self.0 * factor, self.1 * factor)
    }
}

fn robertson<T: Number>(y: [T; 3]) -> [T; 3] {
    let (slow, fast) = (y[1] * y[2] * 1e4 - y[0] * 0.04, y[1] * y[1] * 3e7);
    [slow, slow * -1.0 - fast, fast]
}

fn hires<T: Number>(y: [T; 8]) -> [T; 8] {
    let bound = y[5] * y[7] * 280.0;
    [
        y[0] * -1.71 + y[1] * 0.43 + y[2] * 8.32 + T::of(0.0007),
        y[0] * 1.71 - y[1] * 8.75,
        y[2] * -10.03 + y[3] * 0.43 + y[4] * 0.035,
        y[1] * 8.32 + y[2] * 1.71 - y[3] * 1.12,
        y[4] * -1.745 + y[5] * 0.43 + y[6] * 0.43,
        y[3] * 0.69 + y[4] * 1.71 - y[5] * 0.43 + y[6] * 0.69 - bound,
        bound - y[6] * 1.81,
        y[6] * 1.81 - bound,
    ]
}

fn van_der_pol<T: Number>(y: [T; 2]) -> [T; 2] {
    [y[1], (T::of(1.0) - y[0] * y[0]) * y[1] * 1000.0 - y[0]]
}

fn oregonator<T: Number>(y: [T; 3]) -> [T; 3] {
    let one = T::of(1.0);
    [
        (y[1] + y[0] * (one - y[0] * 8.375e-6 - y[1])) * 77.27,
        (y[2] - (one + y[0]) * y[1]) * (1.0 / 77.27),
        (y[0] - y[2]) * 0.161,
    ]
}

fn pollution<T: Number>(y: [T; 20]) -> [T; 20] {
    let [y1, y2, y3, y4, y5, y6, y7, _, y9, y10, y11, _, y13, y14, _, y16, y17, _, y19, y20] = y;
    let [r1, r2, r3, r4, r5] = [y1 * 0.35, y2 * y4 * 26.6, y5 * y2 * 12300.0, y7 * 8.6e-4, y7 * 8.2e-4];
    let [r6, r7, r8, r9] = [y7 * y6 * 15000.0, y9 * 1.3e-4, y9 * y6 * 24000.0, y11 * y2 * 16500.0];
    let [r10, r11, r12, r13] = [y11 * y1 * 9000.0, y13 * 0.022, y10 * y2 * 12000.0, y14 * 1.88];
    let [r14, r15, r16, r17, r18] = [y1 * y6 * 16300.0, y3 * 4.8e6, y4 * 3.5e-4, y4 * 0.0175, y16 * 1e8];
    let [r19, r20, r21, r22] = [y16 * 4.44e11, y17 * y6 * 1240.0, y19 * 2.1, y19 * 5.78];
    let [r23, r24, r25] = [y1 * y4 * 0.0474, y19 * y1 * 1780.0, y20 * 3.12];
    [
        r2 + r3 + r9 + r11 + r12 + r22 + r25 - r1 - r10 - r14 - r23 - r24,
        r1 + r21 - r2 - r3 - r9 - r12,
        r1 + r17 + r19 + r22 - r15,
        r15 - r2 - r16 - r17 - r23,
        r4 * 2.0 + r6 + r7 + r13 + r20 - r3,
        r3 + r18 * 2.0 - r6 - r8 - r14 - r20,
        r13 - r4 - r5 - r6,
        r4 + r5 + r6 + r7,
        r7 * -1.0 - r8,
        r7 + r9 - r12,
        r8 + r11 - r9 - r10,
        r9,
        r10 - r11,
        r12 - r13,
        r14,
        r16 - r18 - r19,
        r20 * -1.0,
        r20,
        r23 + r25 - r21 - r22 - r24,
        r24 - r25,
    ]
}

const CELLS: usize = 500;

/// The two substances of a cell lie side by side.
fn brusselator<T: Number>(y: impl Fn(usize) -> T, mut set: impl FnMut(usize, T)) {
    let diffusion = 0.02 * ((CELLS + 1) * (CELLS + 1)) as f64;
    let spread = |at: usize, edge: f64| {
        let left = if at < 2 { T::of(edge) } else { y(at - 2) };
        let right = if at + 2 < 2 * CELLS { y(at + 2) } else { T::of(edge) };
        (left - y(at) * 2.0 + right) * diffusion
    };
    for at in (0..2 * CELLS).step_by(2) {
        let (u, v) = (y(at), y(at + 1));
        set(at, T::of(1.0) + u * u * v - u * 4.0 + spread(at, 1.0));
        set(at + 1, u * 3.0 - u * u * v + spread(at + 1, 3.0));
    }
}

type Rates<'a> = &'a dyn Fn(&[f64], &mut [f64]);
type Slopes<'a> = &'a dyn Fn(&[f64], &[f64], &mut [f64]);

struct Request {
    is_bdf: bool,
    tolerance: f64,
    repeats: usize,
}

/// `least` is the size below which the error of a state is not relative.
macro_rules! solver {
    ($name:ident, $matrix:ty, $factors:ty) => {
        fn $name(request: &Request, start: &[f64], until: f64, least: f64, rates: Rates, slopes: Slopes) -> Vec<f64> {
            let mut problem = OdeBuilder::<$matrix>::new()
                .rtol(request.tolerance)
                .atol([request.tolerance * least])
                .rhs_implicit(|y, _, _, out| rates(y, out), |y, _, _, along, out| slopes(y, along, out))
                .init(|_, _, y| y.copy_from_slice(start), start.len())
                .build()
                .unwrap();
            problem.ode_options.max_number_timesteps = usize::MAX;
            macro_rules! end_of {
                ($solver:expr) => {{
                    let mut solver = $solver.unwrap();
                    while solver.state().t < until {
                        solver.step().unwrap();
                    }
                    solver.interpolate(until).unwrap()
                }};
            }
            let solve = |_| match request.is_bdf {
                true => end_of!(problem.bdf::<$factors>()),
                false => end_of!(problem.esdirk34::<$factors>()),
            };
            let end = (0..request.repeats).map(solve).reduce(|_, last| last).unwrap();
            (0..start.len()).map(|state| end.get_index(state)).collect()
        }
    };
}
solver!(dense, NalgebraMat<f64>, NalgebraLU<f64>);
solver!(sparse, FaerSparseMat<f64>, FaerSparseLU<f64>);

fn main() {
    let words: Vec<_> = std::env::args().collect();
    let request =
        Request { is_bdf: words[2] == "bdf", tolerance: words[3].parse().unwrap(), repeats: words[4].parse().unwrap() };
    macro_rules! small {
        ($rates:ident, $start:expr, $until:expr, $least:expr) => {
            dense(
                &request,
                &$start,
                $until,
                $least,
                &|y, out| out.copy_from_slice(&$rates(from_fn(|at| y[at]))),
                &|y, along, out| out.copy_from_slice(&$rates(from_fn(|at| Dual(y[at], along[at]))).map(|it| it.1)),
            )
        };
    }
    let end = match &words[1][..] {
        "robertson" => small!(robertson, [1.0, 0.0, 0.0], 1e9, 1e-8),
        "hires" => small!(hires, [1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0057], 321.8122, 1e-4),
        "van-der-pol" => small!(van_der_pol, [2.0, 0.0], 2000.0, 1e-3),
        "oregonator" => small!(oregonator, [1.0, 2.0, 3.0], 360.0, 1e-3),
        "pollution" => {
            let mut start = [0.0; 20];
            [start[1], start[3], start[6], start[7], start[8], start[16]] = [0.2, 0.04, 0.1, 0.3, 0.01, 0.007];
            small!(pollution, start, 60.0, 1e-6)
        }
        "brusselator" => {
            let wave = |cell: usize| 1.0 + 0.5 * (std::f64::consts::TAU * cell as f64 / (CELLS + 1) as f64).sin();
            let start: Vec<_> = (1..=CELLS).flat_map(|cell| [wave(cell), 3.0]).collect();
            let rates: Rates = &|y, out| brusselator(|at| y[at], |at, rate| out[at] = rate);
            let slopes: Slopes = &|y, along, out| brusselator(|at| Dual(y[at], along[at]), |at, it| out[at] = it.1);
            sparse(&request, &start, 10.0, 1.0, rates, slopes)
        }
        _ => panic!("name one of the problems"),
    };
    println!("{end:?}");
}
