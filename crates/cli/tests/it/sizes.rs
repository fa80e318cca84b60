//! Studies over a param that decides how many instances there are.

use crate::harness::{Folder, situa};

const PARAMS: &str = "param n = 2 in 1..3
    object m[i in 1..n] { param p = 1 in 1..2; measure q = p * i }
    measure y = sum(m[i].p for i in 1..n) + n
    experiment { until 1; maximize y }";
const CHOICES: &str = "param n = 2 in 1..3
    object m[i in 1..n] { choice c { option a { let v = 1 }; option b { let v = 2 } } }
    measure y = sum(m[i].c.v for i in 1..n)
    experiment { until 1; maximize y }";

#[test]
fn a_size_and_what_it_counts_cannot_both_vary() {
    situa(PARAMS, "optimize").exits(2).says("changes how many there are");
    situa(CHOICES, "optimize").exits(2).says("changes how many there are");
    situa(CHOICES, "sweep --vary n=3 --vary m.c=b").exits(2).says("`--choose`");
}

#[test]
fn what_is_fixed_or_named_holds_at_every_size() {
    let best = |model, line| situa(model, line).exits(0).json()["best"]["measures"]["y"]["mean"].as_f64();
    assert_eq!(best(PARAMS, "optimize --set m.p=2 --json"), Some(9.0));
    assert_eq!(best(CHOICES, "optimize --choose m.c=b --json"), Some(6.0));
    for (vary, wanted) in [("m.p=2", 9.0), ("m[1].p=2", 7.0)] {
        let swept = situa(PARAMS, &format!("sweep --vary n=3 --vary '{vary}' --json")).exits(0).json();
        assert_eq!(swept["points"][0]["measures"]["y"]["mean"], wanted);
    }
}

#[test]
fn one_instance_cannot_be_both_fixed_and_varied() {
    situa(PARAMS, "sweep --set 'm[1].p=2' --vary m.p=1,2").exits(2).says("both fixed and varied");
    situa(CHOICES, "sweep --choose m.c=a --vary 'm[1].c=b'").exits(2).says("both fixed and varied");
}

#[test]
fn a_sweep_shows_the_measures_of_its_largest_point_and_keeps_its_report() {
    let folder = Folder::with_model(PARAMS);
    folder.situa("sweep model.situa --vary n=1..3 --record 'm[2].p' --report r.html").exits(0).prints("m[3].q");
    assert!(folder.read("r.html").contains(r#""name":"n=1","replications":1,"#));
    folder.situa("sweep model.situa --vary n=1 --record 'm[2].p' --report r.html").exits(0);
    assert!(folder.read("r.html").contains("has no value `m[2].p`"));
}
