//! The set-ups side by side.

use bench_protocol::{Setup, Subject, Twin};

use crate::cell::{Cell, Cost, Spread};
use crate::markdown::{NOT_MEASURED, count, figure, millis, row, table};
use crate::options::Profile;
use crate::race::Race;

fn or_blank(text: Option<String>) -> String {
    text.unwrap_or_else(|| NOT_MEASURED.to_owned())
}

pub fn runs_per_second(race: &Race, profile: Profile) -> String {
    let rows = race.options.peers.iter().map(|&setup| {
        let rates = Subject::WORKLOADS.map(|subject| {
            let cell = race.cell(profile, setup, subject, Twin::Fixed)?;
            Some(format!("{} ({})", figure(cell.runs_per_second()), figure(cell.handled_per_run())))
        });
        row(setup, rates.into_iter().chain([race.mean_rate(profile, setup).map(figure)]).map(or_blank))
    });
    let mut header = row("Set-up", Subject::WORKLOADS);
    header.push("Geometric mean".to_owned());
    table(
        &format!("Runs per second, {profile}"),
        "On the fixed twin. In brackets: messages handled per run.",
        header,
        rows,
    )
}

fn spread<T>(Spread { median, worst }: Spread<T>, show: fn(T) -> String) -> String {
    let cost = |Cost { missed, amount }| format!("{}{}", if missed { ">" } else { "" }, show(amount));
    format!("{} / {}", cost(median), cost(worst))
}

fn bug_rows(race: &Race, profile: Profile, show: impl Fn(&Cell) -> String) -> Vec<Vec<String>> {
    let text = |bug, setup: Setup| {
        let cell = race.cell(profile, setup, bug, Twin::Buggy)?;
        let (seeds, missed) = (cell.searches.len(), cell.wrong().count());
        let note = if missed > 0 {
            format!(" (missed {missed} of {seeds})")
        } else if (seeds as u64) < cell.job.seeds {
            format!(" ({seeds} seeds)")
        } else {
            String::new()
        };
        Some(show(cell) + &note)
    };
    race.bugs().map(|bug| row(bug, race.hunters().into_iter().map(|setup| or_blank(text(bug, setup))))).collect()
}

pub fn time_to_catch(race: &Race, profile: Profile) -> String {
    let peers = race.hunters();
    let mut rows = bug_rows(race, profile, |cell| spread(cell.time_to_catch(), millis));
    let sums = peers.iter().map(|&setup| or_blank(race.corpus_time(profile, setup).map(millis)));
    rows.push(row("**Sum of the medians**", sums));
    table(
        &format!("Milliseconds to catch each bug, {profile}"),
        "Median / worst. winddown's times include shrinking and writing the report.",
        row("Bug", peers),
        rows,
    )
}

pub fn runs_to_catch(race: &Race, profile: Profile) -> String {
    table(
        &format!("Runs to catch each bug, {profile}"),
        "Median / worst, up to the first failing run.",
        row("Bug", race.hunters()),
        bug_rows(race, profile, |cell| spread(cell.runs_to_catch(), count)),
    )
}

pub fn wrong_verdicts(race: &Race) -> String {
    let rows = race.options.peers.iter().map(|&setup| {
        let share = |twin| {
            let searches: usize = race.cells(setup, twin).map(|cell| cell.searches.len()).sum();
            or_blank((searches > 0).then(|| format!("{} of {searches}", race.wrong(setup, twin))))
        };
        let runs = race.cells(setup, Twin::Fixed).map(Cell::runs).sum();
        row(setup, [share(Twin::Buggy), share(Twin::Fixed), count(runs)])
    });
    table(
        "Misses and false alarms",
        "Counted in searches, over every profile.",
        row("Set-up", ["Misses", "False alarms", "Runs of fixed twins"]),
        rows,
    )
}
