//! The process model on generated behaviours.
#![cfg(unix)]

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use winddown_harness::Window;
use winddown_process::model::{Disposition, Effect, Model};
use winddown_process::{Action, Behaviour, Ending, Exit, Signal, Stream, Trigger};

#[derive(Clone, Debug)]
enum Stimulus {
    Signal(Signal),
    Input(String),
    Alarms,
}

fn signals() -> impl Strategy<Value = Signal> {
    prop::sample::select(&[Signal::INT, Signal::TERM, Signal::HUP])
}

fn behaviours() -> impl Strategy<Value = Behaviour> {
    let plain = prop_oneof![
        4 => "[a-z]{0,6}".prop_map(Action::stdout),
        1 => Just(Action::Trailer),
        2 => Just(Action::Sleep(Window::NOW)),
        1 => signals().prop_map(Action::Ignore),
        1 => any::<u8>().prop_map(Action::Exit),
    ];
    let action = plain.prop_recursive(3, 24, 4, |inner| {
        let actions = prop::collection::vec(inner, 0..4);
        let trigger = prop_oneof![signals().prop_map(Trigger::from), "[ab]{1,3}".prop_map(|text| (*text).into())];
        prop_oneof![
            3 => (trigger, actions.clone()).prop_map(|(trigger, actions)| Action::on(trigger, actions)),
            1 => actions.prop_map(|actions| Action::every(Window::NOW, actions)),
        ]
    });
    prop::collection::vec(action, 0..6).prop_map(|actions| Behaviour::new("generated", actions))
}

fn stimuli() -> impl Strategy<Value = Vec<Stimulus>> {
    let stimulus = prop_oneof![
        signals().prop_map(Stimulus::Signal),
        "[ab]{1,4}".prop_map(Stimulus::Input),
        Just(Stimulus::Alarms)
    ];
    prop::collection::vec(stimulus, 0..10)
}

#[derive(Debug, Default, PartialEq)]
struct Life {
    stdout: Vec<u8>,
    end: Option<(Exit, Ending)>,
}

/// Hosts the model on a pipe that takes `room` bytes at a time.
fn live(behaviour: &Behaviour, stimuli: &[Stimulus], room: usize) -> Life {
    let (mut model, mut life, mut alarms) = (Model::new(behaviour), Life::default(), Vec::new());
    for stimulus in stimuli.iter().map(Some).chain([None]) {
        for steps in 0.. {
            assert!(steps < 100_000, "the model never comes to wait");
            match model.step() {
                Effect::Write { stream: Stream::Stdout, bytes, from, .. } => {
                    let count = room.min(bytes.len() - from);
                    life.stdout.extend(&bytes[from..from + count]);
                    model.wrote(count, from + count == bytes.len());
                }
                Effect::Sleep(alarm, _) => alarms.push(alarm),
                Effect::End(exit, ending) => return Life { end: Some((exit, ending)), ..life },
                Effect::Disposition(_) => {}
                Effect::Idle => break,
                other => unreachable!("{other:?}"),
            }
        }
        assert_eq!(model.disposition(Signal::KILL), Disposition::Terminate);
        match stimulus {
            Some(Stimulus::Signal(signal)) => model.signal(*signal),
            Some(Stimulus::Input(text)) => model.input(text.as_bytes()),
            Some(Stimulus::Alarms) => alarms.drain(..).for_each(|alarm| model.wake(alarm)),
            None => {}
        }
    }
    life
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_full_pipe_changes_neither_the_output_nor_the_end(
        behaviour in behaviours(), stimuli in stimuli(), room in 1..4usize,
    ) {
        prop_assert_eq!(live(&behaviour, &stimuli, room), live(&behaviour, &stimuli, usize::MAX), "{:?}", behaviour.actions);
    }

    #[test]
    fn a_process_that_nobody_asks_never_counts_as_stopped(behaviour in behaviours(), alarms in 0..8usize) {
        let end = live(&behaviour, &vec![Stimulus::Alarms; alarms], usize::MAX).end;
        prop_assert!(matches!(end, None | Some((_, Ending::OnItsOwn))), "{:?}", behaviour.actions);
    }

    #[test]
    fn input_is_heard_however_it_is_split(awaited in "[ab]{1,4}", input in prop::collection::vec("[ab]{1,3}", 0..6)) {
        let behaviour = Behaviour::new("listens", [Action::on(&*awaited, [Action::Exit(0)])]);
        let heard = input.concat().contains(&awaited);
        let life = live(&behaviour, &Vec::from_iter(input.into_iter().map(Stimulus::Input)), usize::MAX);
        prop_assert_eq!(life.end, heard.then_some((Exit::Code(0), Ending::Stopped)));
    }
}
