//! Values by their type, so that a layer can keep its state in one that does not know of it.

use std::{
    any::{Any, TypeId},
    collections::BTreeMap,
    sync::Arc,
};

/// At most one value of each type. Clones share the values until one is edited.
#[derive(Debug, Clone, Default)]
pub(crate) struct Extensions(BTreeMap<TypeId, Arc<dyn Any + Send + Sync>>);

impl Extensions {
    pub fn get<T: Any>(&self) -> Option<&T> {
        self.0.get(&TypeId::of::<T>())?.downcast_ref()
    }

    pub fn shared<T: Any + Send + Sync>(&self) -> Option<Arc<T>> {
        self.0.get(&TypeId::of::<T>())?.clone().downcast().ok()
    }

    pub fn set<T: Any + Send + Sync>(&mut self, value: Option<Arc<T>>) {
        match value {
            Some(value) => self.0.insert(TypeId::of::<T>(), value),
            None => self.0.remove(&TypeId::of::<T>()),
        };
    }

    /// Starts from the default if there is no such value yet.
    pub fn edit<T: Any + Send + Sync + Clone + Default>(&mut self) -> &mut T {
        let value = self.0.entry(TypeId::of::<T>()).or_insert_with(|| Arc::new(T::default()));
        make_mut(value)
    }
}

/// As [`Arc::make_mut`], for a value that is known to be a `T`.
pub(crate) fn make_mut<T: Any + Send + Sync + Clone>(
    value: &mut Arc<dyn Any + Send + Sync>,
) -> &mut T {
    const OF_ITS_TYPE: &str = "a value is stored under its own type";
    if Arc::get_mut(value).is_none() {
        *value = Arc::new(value.downcast_ref::<T>().expect(OF_ITS_TYPE).clone());
    }
    Arc::get_mut(value).and_then(|value| value.downcast_mut()).expect(OF_ITS_TYPE)
}
