//! Maps locations to values, and collects those that cannot be reached.

use super::syntax::Name;
use super::value::{Fault, Location, Value};

struct Slot<'p> {
    location: Location,
    value: Option<Value<'p>>,
    marked: bool,
}

#[derive(Default)]
pub(super) struct Store<'p> {
    slots: Vec<Slot<'p>>,
    vacant: Vec<u32>,
}

impl<'p> Store<'p> {
    pub(super) fn len(&self) -> usize {
        self.slots.len() - self.vacant.len()
    }

    #[cfg(test)]
    pub(super) fn locations(&self) -> impl Iterator<Item = Location> {
        self.slots
            .iter()
            .filter(|slot| slot.value.is_some())
            .map(|slot| slot.location)
    }

    pub(super) fn allocate(&mut self, name: Name, value: Value<'p>) -> Location {
        let Some(index) = self.vacant.pop() else {
            let location = Location {
                index: self.slots.len() as u32,
                generation: 0,
                name,
            };
            self.slots.push(Slot {
                location,
                value: Some(value),
                marked: false,
            });
            return location;
        };
        let slot = &mut self.slots[index as usize];
        slot.location = Location {
            index,
            generation: slot.location.generation.wrapping_add(1),
            name,
        };
        slot.value = Some(value);
        slot.location
    }

    fn live(&mut self, location: Location) -> Option<&mut Slot<'p>> {
        let slot = self.slots.get_mut(location.index as usize)?;
        (slot.location.generation == location.generation && slot.value.is_some()).then_some(slot)
    }

    pub(super) fn get(&mut self, location: Location) -> Result<&mut Value<'p>, Fault> {
        self.live(location)
            .and_then(|slot| slot.value.as_mut())
            .ok_or(Fault::UseAfterFree(location.name))
    }

    pub(super) fn free(&mut self, location: Location) -> Result<(), Fault> {
        self.live(location)
            .ok_or(Fault::DoubleFree(location.name))?
            .value = None;
        self.vacant.push(location.index);
        Ok(())
    }

    /// Mark and sweep. `work` starts as the roots. It is a list and not recursion, so that a long
    /// chain cannot overflow the stack.
    pub(super) fn collect(
        &mut self,
        work: &mut Vec<Location>,
        mut on_dropped: impl FnMut(Location),
    ) {
        while let Some(location) = work.pop() {
            if let Some(slot) = self.live(location).filter(|slot| !slot.marked) {
                slot.marked = true;
                slot.value.iter().for_each(|value| value.trace(work));
            }
        }
        for slot in &mut self.slots {
            if !std::mem::take(&mut slot.marked) && slot.value.take().is_some() {
                self.vacant.push(slot.location.index);
                on_dropped(slot.location);
            }
        }
    }
}
