//! Finding out what a listener wants, on fresh connections that carry no credentials.
//!
//! A closed connection looks the same whether TLS, SASL or a client certificate is missing.

use std::net::SocketAddr;
use std::sync::Arc;

use tokio::time::timeout;

use super::attempt::Attempt;
use super::{Context, login};
use crate::model::{Cause, Endpoint, ListenerProbe, ListenerWants, LoginFault, TlsFault};
use crate::tls::TlsClient;

/// No broker has this mechanism, so a SASL listener answers with the ones that it does have.
const NO_SUCH_MECHANISM: &str = "LAGPROBE-PROBE";

/// `None` if the listener answers neither in plaintext nor in TLS.
pub(crate) async fn probe_listener(
    context: &Arc<Context>,
    endpoint: &Endpoint,
    socket: SocketAddr,
) -> Option<ListenerProbe> {
    let over_tls =
        async { probe(context, endpoint, socket, Some(&TlsClient::for_probing().ok()?)).await };
    let either = async {
        tokio::select! {
            Some(found) = probe(context, endpoint, socket, None) => Some(found),
            Some(found) = over_tls => Some(found),
            else => None,
        }
    };
    timeout(context.straggler_timeout(), either).await.ok().flatten()
}

async fn probe(
    context: &Arc<Context>,
    endpoint: &Endpoint,
    socket: SocketAddr,
    tls: Option<&TlsClient>,
) -> Option<ListenerProbe> {
    context.trace(
        endpoint,
        format_args!(
            "probing {} without credentials",
            if tls.is_some() { "TLS" } else { "plaintext" }
        ),
    );
    let mut attempt = Attempt::new(context, endpoint);
    let greeted = attempt.greet(socket, tls).await;
    let tls = attempt.record.tls;
    let asked_for_certificate =
        tls.as_ref().is_some_and(|facts| facts.client_certificate_request.is_some());
    let mut found =
        ListenerProbe { address: endpoint.address.clone(), tls, wants: ListenerWants::Unknown };
    match greeted {
        Ok(connection) if connection.versions.is_controller() => {
            found.wants = ListenerWants::Controllers
        }
        Ok(connection) => match login::handshake(&connection, NO_SUCH_MECHANISM).await {
            Err(Cause::Login(LoginFault::MechanismDisabled { offered })) => {
                found.wants = ListenerWants::Sasl(offered)
            }
            Err(Cause::Login(LoginFault::NotOffered)) => found.wants = ListenerWants::NoLogin,
            _ => {}
        },
        Err(Cause::Closed | Cause::Tls(TlsFault::Alert { .. })) if asked_for_certificate => {
            found.wants = ListenerWants::ClientCertificate;
        }
        Err(_) if found.tls.as_ref().is_some_and(|facts| !facts.chain.is_empty()) => {}
        Err(_) => return None,
    }
    Some(found)
}
