//! DRM's sync objects, binary and timeline.

use std::collections::HashMap;
use std::mem::offset_of;

use rustix::io::Errno;
use rustix::time::{ClockId, clock_gettime};

use super::client::{Answer, Call, arguments};
use super::exports::{Exported, Exports};
use super::scheduler::{Fence, Scheduler};
use super::timeline::Syncobj;

const CREATE: u32 = 0xbf;
const DESTROY: u32 = 0xc0;
const HANDLE_TO_FD: u32 = 0xc1;
const FD_TO_HANDLE: u32 = 0xc2;
const WAIT: u32 = 0xc3;
const RESET: u32 = 0xc4;
const SIGNAL: u32 = 0xc5;
const TIMELINE_WAIT: u32 = 0xca;
const QUERY: u32 = 0xcb;
const TRANSFER: u32 = 0xcc;
const TIMELINE_SIGNAL: u32 = 0xcd;

const WAIT_ALL: u32 = 1;
const WAIT_FOR_SUBMIT: u32 = 2;
const WAIT_AVAILABLE: u32 = 4;
const AS_SYNC_FILE: u32 = 1;
const AT_POINT: u32 = 2;
const LAST_SUBMITTED: u32 = 1;

arguments! {
    Create { handle: u32, signalled: u32 }
    Share { handle: u32, flags: u32, fd: i32, pad: u32, point: u64 }
    Array { handles: u64, count: u32, pad: u32 }
    TimelineArray { handles: u64, points: u64, count: u32, flags: u32 }
    Transfer { from: u32, to: u32, from_point: u64, to_point: u64, flags: u32, pad: u32 }
    Wait { deadline: i64, count: u32, flags: u32, first_signalled: u32, pad: u32 }
    BinaryWait { handles: u64, wait: Wait }
    TimelineWait { handles: u64, points: u64, wait: Wait }
}

#[derive(Default)]
pub(super) struct Syncobjs {
    open: HashMap<u32, Syncobj>,
    last_handle: u32,
}

impl Syncobjs {
    pub fn get(&self, handle: u32) -> Answer<&Syncobj> {
        self.open.get(&handle).ok_or(Errno::NOENT)
    }

    fn insert(&mut self, syncobj: Syncobj) -> Answer<u32> {
        self.last_handle = self.last_handle.checked_add(1).ok_or(Errno::NOMEM)?;
        self.open.insert(self.last_handle, syncobj);
        Ok(self.last_handle)
    }

    /// The sync objects in an array of the caller's, with their points. No array of points means zeros.
    fn listed(
        &self,
        call: &Call,
        [handles, points]: [u64; 2],
        count: u32,
    ) -> Answer<Vec<(&Syncobj, u64)>> {
        let handles: Vec<u32> = call.client.array(handles, count)?;
        let points = match points {
            0 => vec![0; handles.len()],
            _ => call.client.array(points, count)?,
        };
        let find = |(handle, point)| Ok((self.get(handle)?, point));
        handles.into_iter().zip(points).map(find).collect()
    }

    /// Serves the ioctls on sync objects, and returns `None` for any other.
    pub fn ioctl(
        &mut self,
        call: &Call,
        scheduler: &Scheduler,
        exports: &mut Exports,
    ) -> Option<Answer> {
        let signal = |listed: Vec<(&Syncobj, u64)>| {
            for (syncobj, point) in listed {
                syncobj.set(point, Fence::SIGNALLED, scheduler);
            }
        };
        Some(match call.number() {
            CREATE => call.with(|create: &mut Create| {
                let syncobj = Syncobj::default();
                if create.signalled != 0 {
                    syncobj.set(0, Fence::SIGNALLED, scheduler);
                }
                self.insert(syncobj).map(|handle| create.handle = handle)
            }),
            DESTROY => {
                call.with(|handle: &mut u32| self.open.remove(handle).map(drop).ok_or(Errno::INVAL))
            }
            RESET => call.with(|array: &mut Array| {
                for (syncobj, _) in self.listed(call, [array.handles, 0], array.count)? {
                    syncobj.reset();
                }
                Ok(())
            }),
            SIGNAL => call.with(|array: &mut Array| {
                self.listed(call, [array.handles, 0], array.count)
                    .map(signal)
            }),
            TIMELINE_SIGNAL => call.with(|array: &mut TimelineArray| {
                self.listed(call, [array.handles, array.points], array.count)
                    .map(signal)
            }),
            QUERY => call.with(|array: &mut TimelineArray| {
                let counts = |fence: &Fence| {
                    array.flags & LAST_SUBMITTED != 0 || scheduler.is_signalled(fence)
                };
                let listed = self.listed(call, [array.handles, 0], array.count)?;
                let values = listed.iter().map(|(syncobj, _)| syncobj.value(counts));
                call.client.write(array.points, &Vec::from_iter(values))
            }),
            TRANSFER => call.with(|transfer: &mut Transfer| {
                let fence = match self.get(transfer.from)?.fence(transfer.from_point) {
                    Some(fence) => fence,
                    None if transfer.flags & WAIT_FOR_SUBMIT != 0 => return Err(Errno::AGAIN),
                    None => return Err(Errno::INVAL),
                };
                self.get(transfer.to)?
                    .set(transfer.to_point, fence, scheduler);
                Ok(())
            }),
            WAIT => call.with(|BinaryWait { handles, wait }| {
                let listed = self.listed(call, [*handles, 0], wait.count)?;
                wait.poll(&listed, scheduler)
            }),
            TIMELINE_WAIT => call.with(|timeline: &mut TimelineWait| {
                let arrays = [timeline.handles, timeline.points];
                let listed = self.listed(call, arrays, timeline.wait.count)?;
                timeline.wait.poll(&listed, scheduler)
            }),
            HANDLE_TO_FD => call.with(|share: &mut Share| {
                let syncobj = self.get(share.handle)?;
                let exported = match share.flags & AS_SYNC_FILE {
                    0 => Exported::Syncobj(syncobj.clone()),
                    _ => Exported::Fence(syncobj.fence(share.point()).ok_or(Errno::INVAL)?),
                };
                exports.export(call, offset_of!(Share, fd), exported)
            }),
            FD_TO_HANDLE => call.with(|share: &mut Share| {
                match (exports.get(call, share.fd)?, share.flags & AS_SYNC_FILE) {
                    (Exported::Syncobj(syncobj), 0) => share.handle = self.insert(syncobj)?,
                    (Exported::Fence(fence), AS_SYNC_FILE) => {
                        self.get(share.handle)?.set(share.point(), fence, scheduler)
                    }
                    _ => return Err(Errno::INVAL),
                }
                Ok(())
            }),
            _ => return None,
        })
    }
}

impl Share {
    fn point(&self) -> u64 {
        match self.flags & AT_POINT {
            0 => 0,
            _ => self.point,
        }
    }
}

impl Wait {
    fn poll(&mut self, listed: &[(&Syncobj, u64)], scheduler: &Scheduler) -> Answer {
        let mut ready = Vec::new();
        for &(syncobj, point) in listed {
            ready.push(match syncobj.fence(point) {
                Some(fence) => self.flags & WAIT_AVAILABLE != 0 || scheduler.is_signalled(&fence),
                None if self.flags & (WAIT_FOR_SUBMIT | WAIT_AVAILABLE) == 0 => {
                    return Err(Errno::INVAL);
                }
                None => false,
            });
        }
        let now = clock_gettime(ClockId::Monotonic);
        match ready.iter().position(|&is_ready| is_ready) {
            Some(first) if self.flags & WAIT_ALL == 0 || !ready.contains(&false) => {
                self.first_signalled = first as u32
            }
            None if ready.is_empty() => {}
            _ if now.tv_sec * 1_000_000_000 + now.tv_nsec >= self.deadline => {
                return Err(Errno::TIME);
            }
            _ => return Err(Errno::AGAIN),
        }
        Ok(())
    }
}
