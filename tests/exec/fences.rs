//! Programs for `eusim exec` that use timelines and share file descriptors. What they expect is what
//! the kernel's `drm.h`, `dma-buf.h` and `sync_file.h` say.

use std::fs::File;
use std::io::{Seek, SeekFrom};
use std::os::fd::{AsRawFd, FromRawFd};

use crate::driver::*;

const EINVAL: i32 = 22;
const WAIT_FOR_SUBMIT: u64 = 2;
const SYNC_READ: u64 = 1;
const SYNC_WRITE: u64 = 2;

unsafe extern "C" {
    fn poll(files: *mut [i32; 2], count: u64, milliseconds: i32) -> i32;
}

fn own(fd: u64) -> File {
    // SAFETY: an ioctl has just made the descriptor.
    unsafe { File::from_raw_fd(fd as i32) }
}

fn number(file: &File) -> u64 {
    file.as_raw_fd() as u64
}

fn is_readable(file: &File, milliseconds: i32) -> bool {
    // SAFETY: this is one `struct pollfd`, which asks for POLLIN.
    unsafe { poll(&mut [file.as_raw_fd(), 1], 1, milliseconds) == 1 }
}

/// A batch that ends once `flag` holds 1.
fn held_back(flag: Buffer) -> [u32; 4] {
    wait_until_equal(flag.at(0), 1)
}

fn export_sync_file(dma_buf: &File, flags: u64) -> File {
    own(call_on(dma_buf, b'b', 2, [flags]).unwrap()[0] >> 32)
}

#[test]
#[ignore = "runs in eusim exec"]
fn timelines() {
    const USE_EXTENSIONS: u64 = 1 << 21;
    let node = Node::open();
    let (flag, out) = (node.buffer(&[0]), node.buffer(&[0, 0]));
    let [timeline] = node.call(0xbf, [0]).unwrap();
    let handles = [timeline as u32];
    let submit = |commands: &[&[u32]], [wait, signal]: [u64; 2]| {
        let (fences, points) = ([timeline | 1 << 32, timeline | 2 << 32], [wait, signal]);
        let extension = [0, 0, 0, 0, 2, address(&fences), address(&points)];
        let rest = [0, address(&extension), USE_EXTENSIONS, node.context(), 0];
        node.execute(commands, &[flag, out], rest).map(drop)
    };
    let value = |last_submitted: u64| {
        let mut value = [0u64];
        let into = value.as_mut_ptr().expose_provenance() as u64;
        node.call(0xcb, [address(&handles), into, 1 | last_submitted << 32])
            .unwrap();
        std::hint::black_box(value)[0]
    };
    let wait = |point: u64, deadline: i64, flags: u64| {
        let points = [point];
        let argument = [
            address(&handles),
            address(&points),
            deadline as u64,
            1 | flags << 32,
            0,
        ];
        node.call(0xca, argument).map(drop)
    };

    assert_eq!(submit(&[], [2, 3]), Err(EINVAL));
    let two = [2u64];
    node.call(0xcd, [address(&handles), address(&two), 1])
        .unwrap();
    submit(&[&held_back(flag), &store(out.at(0), 5)], [2, 5]).unwrap();
    // A point that nothing signals itself is reached with the next one.
    submit(&[&copy(out.at(1), out.at(0))], [4, 9]).unwrap();
    assert_eq!((value(0), value(1), node.read(out)), (2, 9, [0, 0]));
    assert_eq!((wait(1, 0, 0), wait(3, 0, 0)), (Ok(()), Err(ETIME)));
    assert_eq!(
        (wait(10, 0, 0), wait(10, 0, WAIT_FOR_SUBMIT)),
        (Err(EINVAL), Err(ETIME))
    );

    let [binary] = node.call(0xbf, [0]).unwrap();
    node.call(0xcc, [timeline | binary << 32, 5, 0, 0]).unwrap();
    assert_eq!(node.wait(binary, 0), Err(ETIME));
    node.write(flag, &[1]);
    wait(9, i64::MAX, 0).unwrap();
    assert_eq!(
        (value(0), node.wait(binary, 0), node.read(out)),
        (9, Ok(()), [5, 5])
    );
}

#[test]
#[ignore = "runs in eusim exec"]
fn sync_files() {
    const FENCE_IN: u64 = 1 << 16;
    const FENCE_OUT: u64 = 1 << 17;
    let node = Node::open();
    let (flags, out) = ([0; 2].map(|_| node.buffer(&[0])), node.buffer(&[0]));
    let rest = [0, 0, FENCE_OUT, node.context(), 0];
    let first = own(node.execute(&[&held_back(flags[0])], &flags, rest).unwrap()[7] >> 32);
    let syncobj = node.submit(node.context(), &[&held_back(flags[1])], &flags, &[]);
    let second = own(node.call(0xc1, [syncobj | 1 << 32, 0]).unwrap()[1]);
    let both = own(call_on(&first, b'>', 3, [0, 0, 0, 0, number(&second), 0]).unwrap()[4] >> 32);
    let status = |file| call_on(file, b'>', 4, [0; 7]).unwrap()[4];

    let rest = [0, 0, FENCE_IN, node.context(), number(&both)];
    node.execute(&[&store(out.at(0), 3)], &[out], rest).unwrap();
    let [imported] = node.call(0xbf, [0]).unwrap();
    node.call(0xc2, [imported | 1 << 32, number(&both)])
        .unwrap();
    let opaque = own(node.call(0xc1, [imported, 0]).unwrap()[1]);
    let [alias, _] = node.call(0xc2, [0, number(&opaque)]).unwrap();
    node.call(0xc0, [imported]).unwrap();

    node.write(flags[0], &[1]);
    assert!(is_readable(&first, -1) && !is_readable(&second, 0) && !is_readable(&both, 0));
    assert_eq!((status(&first), status(&both)), (1, 0));
    assert_eq!((node.wait(alias, 0), node.read(out)), (Err(ETIME), [0]));
    node.write(flags[1], &[1]);
    assert!(is_readable(&both, -1));
    assert_eq!((node.wait(alias, 0), node.read(out)), (Ok(()), [3]));

    // The node lets go of what the program has closed: this is over the usual limit of open files.
    for _ in 0..1100 {
        own(node.call(0xc1, [syncobj | 1 << 32, 0]).unwrap()[1]);
    }
}

#[test]
#[ignore = "runs in eusim exec"]
fn dma_bufs() {
    let (exporter, importer) = (Node::open(), Node::open());
    let (buffer, flag) = (exporter.buffer(&[7, 0]), exporter.buffer(&[0]));
    let mut dma_buf = own(exporter.call(0x2d, [buffer.handle, 0]).unwrap()[1]);
    assert_eq!(dma_buf.seek(SeekFrom::End(0)).unwrap(), 4096);
    let import =
        |node: &Node, file: &File| node.call(0x2e, [0, number(file)]).map(|[handle, _]| handle);
    assert_eq!(import(&exporter, &dma_buf), Ok(buffer.handle));
    assert_eq!(
        import(&importer, &File::open("/dev/null").unwrap()),
        Err(EINVAL)
    );

    // A writer waits for those that read, and a reader does not.
    let reading = exporter.submit(
        exporter.context(),
        &[&held_back(flag)],
        &[flag, buffer],
        &[],
    );
    let [for_reader, for_writer] =
        [SYNC_READ, SYNC_WRITE].map(|flags| export_sync_file(&dma_buf, flags));
    assert!(is_readable(&for_reader, 0) && !is_readable(&for_writer, 0));
    call_on(&dma_buf, b'b', 3, [SYNC_WRITE | number(&for_writer) << 32]).unwrap();
    let after_write = export_sync_file(&dma_buf, SYNC_READ);
    assert!(!is_readable(&after_write, 0));
    exporter.write(flag, &[1]);
    exporter.wait(reading, i64::MAX).unwrap();
    assert!(is_readable(&after_write, 0));

    // Each open file has its own hold on the buffer.
    let handle = import(&importer, &dma_buf).unwrap();
    exporter.call(0x09, [buffer.handle]).unwrap();
    drop(dma_buf);
    let shared = Buffer {
        handle,
        address: 0x77 << 32,
    };
    importer.submit(
        importer.context(),
        &[&copy(shared.at(1), shared.at(0))],
        &[shared],
        &[],
    );
    assert_eq!(importer.read(shared), [7, 7]);
}
