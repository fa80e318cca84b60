use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use situa_numerics::calendar::{Calendar, front};
use situa_numerics::random::Stream;

fn delay(kind: u64, stream: &mut Stream) -> u64 {
    match kind {
        0 => stream.below(1_000_000_000),
        1 => stream.below(3) * 1000,
        2 => stream.next_u64() >> (10 + stream.below(54)),
        _ => stream.next_u64() >> (2 + stream.below(62)),
    }
}

#[test]
fn agrees_with_a_binary_heap_and_with_its_copy() {
    let (mut calendar, mut copy, front) = (Calendar::default(), Calendar::default(), &mut [0; front::WORDS]);
    for seed in 0..24 {
        let stream = &mut Stream::new(seed, 0, 0);
        let (mut heap, mut times, mut now) = (BinaryHeap::new(), HashMap::new(), 0_u64);
        calendar.clear(front);
        for phase in 0..10 {
            copy.clone_from(&calendar);
            let copied = &mut { *front };
            let target = [0, 2, 35, 250, 300, 2000][stream.below(6) as usize];
            for event in phase * 4000..(phase + 1) * 4000 {
                if heap.is_empty() || stream.below(10) < if heap.len() < target { 8 } else { 2 } {
                    let time = (now + delay(seed % 4, stream)).min(i64::MAX as u64);
                    calendar.push(front, time, event);
                    copy.push(copied, time, event);
                    heap.push(Reverse(time));
                    times.insert(event, time);
                } else {
                    now = heap.pop().unwrap().0;
                    let popped = calendar.pop(front, drop);
                    assert_eq!((times.remove(&popped), copy.pop(copied, drop)), (Some(now), popped));
                }
                assert_eq!(calendar.next_time(front), heap.peek().map_or(u64::MAX, |t| t.0));
                assert!((heap.len()..=heap.len() + front::NODES / 2).contains(&calendar.rough_len(front)));
                if event % 500 == 0 {
                    calendar.tidy(front);
                    copy.tidy(copied);
                }
            }
            if phase % 3 == 0 {
                calendar.retain(front, |_, event| event % 3 != 0);
                times.retain(|event, _| event % 3 != 0);
                heap = times.values().copied().map(Reverse).collect();
            }
            assert_eq!(calendar.iter(front).map(|(time, event)| (event, time)).collect::<HashMap<_, _>>(), times);
        }
    }
}

#[test]
fn holding_takes_no_more_memory() {
    for (size, kind) in [2, 256, 257, 5000].into_iter().flat_map(|size| (0..3).map(move |kind| (size, kind))) {
        let (mut calendar, stream) = (Calendar::default(), &mut Stream::new(size, kind, 0));
        let front = &mut [0; front::WORDS];
        calendar.clear(front);
        // So distant an entry brings the heap into use.
        calendar.push(front, i64::MAX as u64, size);
        (0..size).for_each(|event| calendar.push(front, delay(kind, stream), event));
        let bytes = calendar.bytes();
        for _ in 0..20_000 {
            let (now, event) = (calendar.next_time(front), calendar.pop(front, drop));
            calendar.push(front, now + delay(kind, stream), event);
        }
        assert_eq!(calendar.bytes(), bytes, "size {size}, kind {kind}");
    }
}

#[test]
fn the_largest_batches_come_out_in_order() {
    for kind in 0..3 {
        let (mut calendar, front) = (Calendar::default(), &mut [0; front::WORDS]);
        let stream = &mut Stream::new(kind, 0, 0);
        calendar.clear(front);
        let mut times: Vec<_> = (0..80_000).map(|_| delay(kind, stream)).collect();
        times.iter().zip(0..).for_each(|(&time, event)| calendar.push(front, time, event));
        let mut before = 0;
        for _ in 0..160_000 {
            let (now, event) = (calendar.next_time(front), calendar.pop(front, drop));
            assert!(before <= now && times[event as usize] == now, "kind {kind}");
            (before, times[event as usize]) = (now, now + delay(kind, stream));
            calendar.push(front, times[event as usize], event);
        }
        assert!(times.iter().all(|&time| time >= before), "kind {kind}");
    }
}
