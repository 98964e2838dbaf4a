//! Names for the tasks in a story.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use tokio::task::Id;

thread_local! {
    static IN_TEST_BODY: Cell<bool> = const { Cell::new(false) };
    /// Tasks are numbered as they first appear, since tokio's ids differ from run to run.
    static NUMBERS: RefCell<HashMap<Id, usize>> = RefCell::default();
}

pub(super) fn forget_all() {
    NUMBERS.with_borrow_mut(HashMap::clear);
    IN_TEST_BODY.set(false);
}

pub(super) fn set_in_test_body(inside: bool) {
    IN_TEST_BODY.set(inside);
}

pub(super) fn in_test_body() -> bool {
    IN_TEST_BODY.get()
}

pub(super) fn current_name() -> Option<String> {
    let Some(id) = tokio::task::try_id() else { return in_test_body().then(|| "test".into()) };
    let number = NUMBERS.try_with(|numbers| {
        let mut numbers = numbers.borrow_mut();
        let next = numbers.len() + 1;
        *numbers.entry(id).or_insert(next)
    });
    Some(format!("task {}", number.ok()?))
}
