//! The real AWS SDK on the fake: its HTTP client is replaced, and so is whatever would differ from run to run.

use std::panic::Location;
use std::time::{Duration, SystemTime};

use aws_runtime::invocation_id::DefaultInvocationIdGenerator;
use aws_sdk_sqs::config::retry::{RetryConfig, RetryPartition};
use aws_sdk_sqs::config::{
    BehaviorVersion, Builder, Credentials, IdentityCache, Region, StalledStreamProtectionConfig,
};
use aws_smithy_async::time::TimeSource;
use aws_smithy_runtime_api::box_error::BoxError;
use aws_smithy_runtime_api::client::auth::{AuthScheme, AuthSchemeEndpointConfig, AuthSchemeId, Sign};
use aws_smithy_runtime_api::client::http::{HttpConnector, HttpConnectorFuture, SharedHttpConnector, http_client_fn};
use aws_smithy_runtime_api::client::identity::{Identity, SharedIdentityResolver};
use aws_smithy_runtime_api::client::orchestrator::{HttpRequest, HttpResponse};
use aws_smithy_runtime_api::client::result::ConnectorError;
use aws_smithy_runtime_api::client::runtime_components::{GetIdentityResolver, RuntimeComponents};
use aws_smithy_types::config_bag::ConfigBag;
use winddown_harness::fake::{Site, World};

use crate::sqs::{ENDPOINT, EPOCH, REGION};
use crate::{Client, Queue};

impl Queue {
    /// A real SDK client that reaches every queue of this run, in process and on the run's clock. It names this
    /// one by [`Queue::url`].
    #[track_caller]
    pub fn sqs_client(&self) -> aws_sdk_sqs::Client {
        aws_sdk_sqs::Client::from_conf(self.sqs_config().build())
    }

    /// The configuration of [`Queue::sqs_client`], for adding the program's own timeouts or interceptors.
    #[track_caller]
    pub fn sqs_config(&self) -> Builder {
        let client = self.client();
        let clock = Clock(client.fake.world.clone());
        let connector = SharedHttpConnector::new(Connector { client, site: Location::caller() });
        // The SDK draws its jitter from a generator that no run controls. Waits of 50 and 100 ms are draws
        // that it can make, after any kind of error.
        let retries = RetryConfig::standard().with_initial_backoff(Duration::from_millis(50));
        #[allow(deprecated, reason = "a newer SDK deprecates the version that this was checked against")]
        let version = BehaviorVersion::v2026_12_14();
        Builder::new()
            .behavior_version(version)
            .region(Region::from_static(REGION))
            .endpoint_url(ENDPOINT)
            .credentials_provider(Credentials::new("winddown", "winddown", None, None, "winddown"))
            .push_auth_scheme(Unsigned)
            .identity_cache(IdentityCache::no_cache())
            .http_client(http_client_fn(move |_, _| connector.clone()))
            .time_source(clock)
            .retry_config(retries.with_use_static_exponential_base(true))
            // The default partition keeps its retry budget in a static, which would carry over between runs.
            .retry_partition(RetryPartition::custom("winddown").build())
            .invocation_id_generator(DefaultInvocationIdGenerator::with_seed(0))
            .stalled_stream_protection(StalledStreamProtectionConfig::disabled())
    }
}

#[derive(Debug)]
struct Connector {
    client: Client,
    /// The SDK hides its caller, so the story shows the line that made the client.
    site: Site,
}

impl HttpConnector for Connector {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        let target = request.headers().get("x-amz-target").unwrap_or_default();
        let reply = self.client.serve(ENDPOINT, target, request.body().bytes().unwrap_or_default(), Some(self.site));
        HttpConnectorFuture::new(async move {
            let reply = reply.await.map_err(|lost| ConnectorError::io(lost.into()))?;
            let status = reply.status.try_into().expect("the protocol gives only valid statuses");
            let mut response = HttpResponse::new(status, reply.body.into());
            for (name, value) in reply.headers {
                response.headers_mut().insert(name, value);
            }
            Ok(response)
        })
    }
}

/// SigV4 without the signature, which the fake does not read and which takes a fifth of an unoptimised call. The
/// credentials are still fetched, since a program's own provider may take time or fail.
#[derive(Debug)]
struct Unsigned;

impl AuthScheme for Unsigned {
    fn scheme_id(&self) -> AuthSchemeId {
        aws_runtime::auth::sigv4::SCHEME_ID
    }

    fn identity_resolver(&self, resolvers: &dyn GetIdentityResolver) -> Option<SharedIdentityResolver> {
        resolvers.identity_resolver(self.scheme_id())
    }

    fn signer(&self) -> &dyn Sign {
        self
    }
}

impl Sign for Unsigned {
    fn sign_http_request(
        &self,
        _: &mut HttpRequest,
        _: &Identity,
        _: AuthSchemeEndpointConfig<'_>,
        _: &RuntimeComponents,
        _: &ConfigBag,
    ) -> Result<(), BoxError> {
        Ok(())
    }
}

#[derive(Debug)]
struct Clock(World);

impl TimeSource for Clock {
    fn now(&self) -> SystemTime {
        SystemTime::UNIX_EPOCH + EPOCH + self.0.now()
    }
}
