//! What is wrong with a value, and what that lets us say of its bytes.
//!
//! Nothing in a value is checksummed, and most changes leave a valid stream. So a fault shows that
//! there is damage at or before it, and clears no byte. Only `chunk_seq` and the sizes of the
//! chunks say where damage begins.

use super::Chunks;
use crate::terminal::NEXT_LINE;
use std::fmt;

pub struct Damage {
    pub cause: String,
    pub place: Place,
    /// The bytes that decode before it shows.
    pub decoded: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// In a chunk that is known by its number. No byte was decoded from a wrong one.
    Chunk,
    /// At this byte of the input, which no stream can have, or anywhere before it.
    AtOrBefore(usize),
    /// Anywhere: the input ends before the value does.
    EndsEarly,
    /// Anywhere: the sizes disagree in another way, or the order of the rows is not known.
    Unknown,
}

impl Damage {
    /// Puts together the stream's verdict and what its rows showed.
    pub fn of(stream: Option<Self>, raw_len: usize, chunks: &Chunks) -> Option<Self> {
        let flaws = chunks.flaws.join("; ");
        let place = if chunks.are_numbered { Place::Chunk } else { Place::Unknown };
        let mut damage = match stream {
            None if flaws.is_empty() => return None,
            None => Self { cause: flaws, place, decoded: raw_len },
            Some(Self { place: Place::EndsEarly, decoded, .. }) if chunks.has_gap => {
                Self { cause: flaws, place, decoded }
            }
            Some(damage) if flaws.is_empty() => damage,
            Some(damage) => Self { cause: format!("{flaws}; also, {}", damage.cause), ..damage },
        };
        if damage.place == Place::EndsEarly && chunks.flaws.is_empty() {
            let next = chunks.count;
            if chunks.ends_full && chunks.are_numbered {
                damage.cause +=
                    &format!(", with a full chunk, so probably chunk {next} is missing");
            } else if chunks.ends_full {
                damage.cause += ", with a full chunk, so probably a later one is missing";
            } else if chunks.are_numbered {
                damage.cause += &format!(": chunk {} is short, or a byte is changed", next - 1);
            }
        }
        if !chunks.are_numbered && chunks.count > 1 {
            damage.cause += " (select chunk_seq too, which shows a lost or misplaced row)";
        }
        Some(damage)
    }

    /// What is known of the bytes that decode.
    pub fn trust(&self) -> &'static str {
        match self.place {
            Place::Chunk => {
                "they are sound unless there is a second fault, which no checksum can rule out"
            }
            _ => "none of them is known to be sound: they may be wrong from any byte on",
        }
    }
}

impl fmt::Display for Damage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.cause)?;
        match self.place {
            Place::Chunk => Ok(()),
            Place::AtOrBefore(_) => write!(f, "{NEXT_LINE}the damage is there or anywhere before"),
            Place::EndsEarly | Place::Unknown => {
                write!(f, "{NEXT_LINE}the damage cannot be located: it may be anywhere")
            }
        }
    }
}
