/// Sends the log to standard error, filtered by SIDECORE_LOG, unless a logger is already set. By
/// default it shows only errors that no return value explains, such as why a device stopped.
pub fn init_logging() {
    let filter = env_logger::Env::new().filter_or("SIDECORE_LOG", "error");
    let _ = env_logger::try_init_from_env(filter);
}
