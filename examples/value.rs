//! Compresses a value, then reads it back whole and in part: `cargo run --example value`.

use pglzx::{Backend, Level};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let row = |id| format!("{{\"id\": {id}, \"state\": \"shipped\"}}\n");
    let value = (0..100).map(row).collect::<String>().into_bytes();

    // On an error that `is_refusal()`, a real caller would store the value as it is.
    let stream = pglzx::compress(&value, Level::Balanced)?;
    println!("{} bytes became {}, on {}", value.len(), stream.len(), Backend::detect());

    // A stream does not hold its raw size, so keep that beside it.
    assert_eq!(pglzx::decompress(&stream, value.len())?, value);

    // A prefix of the value needs only a prefix of the stream.
    let enough = pglzx::maximum_compressed_size(29, stream.len());
    let prefix = pglzx::decompress_partial(&stream[..enough], 29)?;
    println!("its first {enough} hold {}", str::from_utf8(&prefix)?);
    Ok(())
}
