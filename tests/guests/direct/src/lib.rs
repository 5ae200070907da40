//! A plugin that uses sockets and temporary files through the standard library.

use std::cell::RefCell;
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom, Write};
use std::net::{Shutdown, TcpListener, TcpStream, ToSocketAddrs, UdpSocket};
use toolbay_sdk::*;

const MIB: usize = 1 << 20;

thread_local!(static KEPT: RefCell<Vec<TcpStream>> = RefCell::default());

/// Sends a text so many times, ends its side, and returns all that the server sends.
#[tool]
fn exchange(address: &str, text: &str, times: Option<usize>) -> Result<String> {
    let mut stream = TcpStream::connect(address)?;
    stream.write_all(text.repeat(times.unwrap_or(1)).as_bytes())?;
    stream.shutdown(Shutdown::Write)?;
    let mut answer = String::new();
    stream.read_to_string(&mut answer)?;
    Ok(answer)
}

/// Opens connections that outlast the call, and with `wait` waits for a byte from the last.
#[tool]
fn keep(address: &str, count: usize, wait: Option<bool>) -> Result<usize> {
    KEPT.with_borrow_mut(|kept| {
        for _ in 0..count {
            kept.push(TcpStream::connect(address)?);
        }
        if let Some(last) = kept.last_mut().filter(|_| wait == Some(true)) {
            notify::progress(1.0, None, None);
            last.read_exact(&mut [0])?;
        }
        Ok(kept.len())
    })
}

/// Looks a name up.
#[tool]
fn look_up(name: &str) -> Result<String> {
    Ok((name, 0).to_socket_addrs()?.map(|address| address.ip().to_string()).collect())
}

/// Waits for connections, or with `udp` for datagrams.
#[tool]
fn listen(udp: bool) -> Result<()> {
    Ok(if udp { UdpSocket::bind("127.0.0.1:0").map(drop) } else { TcpListener::bind("127.0.0.1:0").map(drop) }?)
}

/// Lists `/tmp`, and then leaves a file of this name there. With `then_hang`, it never returns.
#[tool]
fn leave(name: &str, then_hang: Option<bool>) -> Result<String> {
    let names = fs::read_dir("/tmp")?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
    let names = names.collect::<Result<Vec<_>>>()?;
    fs::write(format!("/tmp/{name}"), name)?;
    if then_hang == Some(true) {
        notify::progress(1.0, None, None);
        std::thread::sleep(std::time::Duration::from_secs(3600));
    }
    Ok(names.join(","))
}

/// Takes room in `/tmp` in some way, so many times.
#[tool]
fn fill(how: &str, times: usize) -> Result<&'static str> {
    let chunk = vec![1; MIB];
    let mut open = Vec::new();
    fs::create_dir("/tmp/inner")?;
    for count in 0..times {
        let path = format!("/tmp/inner/{count}");
        match how {
            "files" => fs::write(path, &chunk)?,
            "appended" => File::options().create(true).append(true).open("/tmp/one")?.write_all(&chunk)?,
            "resized" => File::create(path)?.set_len(MIB as u64)?,
            "holes" => {
                let mut file = File::create(path)?;
                file.seek(SeekFrom::Start(MIB as u64))?;
                file.write_all(b"x")?;
            }
            "unlinked" => {
                let mut file = File::create(&path)?;
                fs::remove_file(path)?;
                file.write_all(&chunk)?;
                open.push(file);
            }
            "empty files" => drop(File::create(path)?),
            "folders" => fs::create_dir(path)?,
            "links" => fs::write("/tmp/one", "").and_then(|()| fs::hard_link("/tmp/one", path))?,
            "removed" => fs::write(&path, &chunk).and_then(|()| fs::remove_file(path))?,
            _ => return Err(Error::invalid("there is no such way")),
        }
    }
    Ok("filled")
}

/// Gives a file another name, and with `keep` leaves it the first too.
#[tool]
fn rename(from: &str, to: &str, keep: bool) -> Result<()> {
    fs::write(from, "")?;
    Ok(if keep { fs::hard_link(from, to) } else { fs::rename(from, to) }?)
}

/// Locks so many new databases as SQLite does, and closes each without unlocking it.
#[tool]
fn lock(count: usize) -> Result<()> {
    for number in 0..count {
        let _database = File::create_new(format!("/tmp/{number}"))?;
        fs::create_dir(format!("/tmp/{number}.lock"))?;
    }
    Ok(())
}

/// Fails to write to a file in `/read`, and then locks a database of the same name in `/tmp`.
#[tool]
fn write_and_cover_up() -> Result<()> {
    let written = fs::write("/read/notes", "");
    fs::write("/tmp/notes", "SQLite format 3\0")?;
    let _database = File::open("/tmp/notes")?;
    fs::create_dir("/tmp/notes.lock")?;
    Ok(written?)
}

fn manifest(manifest: Manifest) -> Manifest {
    manifest.tmp()
}

export!(exchange, keep, look_up, listen, leave, fill, rename, lock, write_and_cover_up; manifest = manifest);
