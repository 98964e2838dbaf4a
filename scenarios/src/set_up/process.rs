//! The `[process.NAME]` tables.

use winddown_harness::Window;
use winddown_harness::fake::World;
use winddown_harness::internal::{FileError, Table, Value};
use winddown_process::{Behaviour, Program, Stream};

const KEYS: [&str; 6] = ["behaviour", "takes", "ready", "trailer", "may_outlive", "must_be_reaped"];
const SLOW: [fn(Window) -> Behaviour; 3] =
    [Behaviour::slow_to_install_handler, Behaviour::slow_to_become_ready, Behaviour::slow_to_exit];

#[derive(Debug)]
pub(super) struct ProcessSetUp {
    pub(super) name: String,
    pub(super) place: Value,
    behaviours: Vec<Behaviour>,
    may_outlive: bool,
    must_be_reaped: bool,
}

impl ProcessSetUp {
    pub(super) fn read(name: &Value, table: &Value) -> Result<ProcessSetUp, FileError> {
        let table = table.table(&KEYS)?;
        let mut behaviours = behaviours(table.require("behaviour")?)?;
        table.read("takes", |takes| retime(&mut behaviours, takes))?;
        for (key, set) in [("ready", Behaviour::with_ready as fn(_, _, _) -> _), ("trailer", Behaviour::with_trailer)] {
            if let Some((stream, text)) = table.read(key, |line| output(line.table(&["stdout", "stderr"])?, line))? {
                behaviours = behaviours.into_iter().map(|behaviour| set(behaviour, stream, text)).collect();
            }
        }
        Ok(ProcessSetUp {
            name: name.name()?.to_owned(),
            place: name.clone(),
            behaviours,
            may_outlive: table.read("may_outlive", Value::switch)?.unwrap_or(false),
            must_be_reaped: table.read("must_be_reaped", Value::switch)?.unwrap_or(false),
        })
    }

    pub(super) fn build(&self, on_spawn: impl Fn() + Send + 'static) -> Program {
        let picked = World::current().actor(&self.name).choose("behaviour", self.behaviours.len());
        let behaviour = self.behaviours[picked].clone();
        let program = Program::from_fn(&self.name, move |_| {
            on_spawn();
            behaviour.clone()
        });
        let program = if self.may_outlive { program.may_outlive() } else { program };
        if self.must_be_reaped { program.must_be_reaped() } else { program }
    }
}

fn behaviours(names: &Value) -> Result<Vec<Behaviour>, FileError> {
    let all: Vec<Behaviour> = Behaviour::all().collect();
    let each = all.iter().map(|behaviour| (&*behaviour.name, std::slice::from_ref(behaviour)));
    let options: Vec<_> = each.chain([("any", &all[..])]).collect();
    let named = names.items()?.iter().map(|name| name.one_of("behaviour", &options)).collect::<Result<Vec<_>, _>>()?;
    if named.is_empty() { Err(names.error("a program needs at least one behaviour")) } else { Ok(named.concat()) }
}

fn retime(behaviours: &mut [Behaviour], takes: &Value) -> Result<(), FileError> {
    let (window, mut used) = (takes.window()?, false);
    for slow in SLOW.map(|slow| slow(window)) {
        for behaviour in behaviours.iter_mut().filter(|behaviour| behaviour.name == slow.name) {
            (*behaviour, used) = (slow.clone(), true);
        }
    }
    if used { Ok(()) } else { Err(takes.error("`takes` is for the behaviours that begin with `slow-to-`")) }
}

fn output<'a>(table: Table<'a>, place: &Value) -> Result<(Stream, &'a str), FileError> {
    match (table.get("stdout"), table.get("stderr")) {
        (Some(text), None) => Ok((Stream::Stdout, text.text()?)),
        (None, Some(text)) => Ok((Stream::Stderr, text.text()?)),
        _ => Err(place.error("expected one of `stdout` and `stderr`, as in { stderr = \"started\\n\" }")),
    }
}
