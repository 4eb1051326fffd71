//! `google.protobuf.Timestamp`.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};

/// An instant. In JSON it is UTC with at least millisecond precision (5.6.1).
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, prost::Message)]
pub struct Timestamp {
    /// Seconds since the Unix epoch.
    #[prost(int64, tag = "1")]
    pub seconds: i64,
    /// Nanoseconds after that second.
    #[prost(int32, tag = "2")]
    pub nanos: i32,
}

impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let instant = jiff::Timestamp::new(self.seconds, self.nanos).map_err(ser::Error::custom)?;
        let digits = if self.nanos % 1_000_000 == 0 { 3 } else { 9 };
        serializer.collect_str(&format_args!("{instant:.digits$}"))
    }
}

impl<'de> Deserialize<'de> for Timestamp {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let instant: jiff::Timestamp = String::deserialize(deserializer)?
            .parse()
            .map_err(|_| de::Error::custom("expected a timestamp like 2026-01-31T09:30:00Z"))?;
        let nanos = instant.as_nanosecond();
        Ok(Self {
            seconds: nanos.div_euclid(1_000_000_000) as i64,
            nanos: nanos.rem_euclid(1_000_000_000) as i32,
        })
    }
}
