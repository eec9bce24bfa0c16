use parking_lot::Mutex;

/// The application's code to run when an object goes, the last added first.
#[derive(Default)]
pub struct Destructors(Mutex<Vec<Box<dyn FnOnce() + Send>>>);

impl Destructors {
    pub fn add(&self, destructor: impl FnOnce() + Send + 'static) {
        self.0.lock().push(Box::new(destructor));
    }
}

impl Drop for Destructors {
    fn drop(&mut self) {
        self.0.get_mut().drain(..).rev().for_each(|call| call());
    }
}
