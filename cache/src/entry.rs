//! A stored reply, and its bytes.

const NO_LATENCY: u64 = u64::MAX;

/// A provider's reply, as first received.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// The body in its unstreamed form.
    pub body: String,
    /// How long it took, which is unknown for a batched reply.
    pub latency_us: Option<u64>,
    /// When it arrived, in seconds since 1970.
    pub time: i64,
}

impl Entry {
    /// Time, latency and body, in that order. The store checksums them.
    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        [
            &self.time.to_le_bytes(),
            &self.latency_us.unwrap_or(NO_LATENCY).to_le_bytes(),
            self.body.as_bytes(),
        ]
        .concat()
    }

    pub(crate) fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (time, rest) = bytes.split_first_chunk()?;
        let (latency, body) = rest.split_first_chunk()?;
        Some(Self {
            body: std::str::from_utf8(body).ok()?.to_owned(),
            latency_us: Some(u64::from_le_bytes(*latency)).filter(|&micros| micros != NO_LATENCY),
            time: i64::from_le_bytes(*time),
        })
    }
}
