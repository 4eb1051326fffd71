//! The clock that stamps statuses.

use std::time::SystemTime;

use a2a_tck_schemas::model::Timestamp;

/// 2026-01-01T00:00:00Z, in seconds since the Unix epoch.
pub(crate) const LOGICAL_START: u64 = 1_767_225_600;

const MILLI: u64 = 1_000;
const SECOND: u64 = 1_000_000;

/// Where timestamps come from.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, strum::EnumString, strum::Display)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Clock {
    /// Starts at 2026-01-01 and gains a millisecond with each status, so that runs repeat exactly.
    #[default]
    Logical,
    /// The time of day.
    Real,
}

/// Microseconds since the Unix epoch. No two statuses of an agent share one.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Stamp(pub u64);

impl Stamp {
    /// The first stamp whose timestamp is not before `time`.
    pub(crate) fn at_or_after(time: Timestamp) -> Self {
        let millis =
            i128::from(time.seconds) * 1_000 + (i128::from(time.nanos) + 999_999) / 1_000_000;
        Self((millis * i128::from(MILLI)).clamp(0, u64::MAX.into()) as u64)
    }

    /// To the millisecond, as the specification recommends (5.6.1).
    pub(crate) fn timestamp(self) -> Timestamp {
        Timestamp {
            seconds: (self.0 / SECOND) as i64,
            nanos: (self.0 % SECOND / MILLI * 1_000_000) as i32,
        }
    }
}

pub(crate) struct Ticker {
    clock: Clock,
    last: u64,
}

impl Ticker {
    pub(crate) fn new(clock: Clock) -> Self {
        let last = if clock == Clock::Logical {
            LOGICAL_START * SECOND
        } else {
            0
        };
        Self { clock, last }
    }

    pub(crate) fn tick(&mut self) -> Stamp {
        self.last = match self.clock {
            Clock::Logical => self.last + MILLI,
            Clock::Real => {
                let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
                (now.as_micros() as u64).max(self.last + 1)
            }
        };
        Stamp(self.last)
    }
}
