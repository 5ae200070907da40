package toolbay

import "toolbay/internal/wit"

// request asks for access. It grants nothing: the operator reads its reason in `toolbay grant`.
type request struct {
	wit.AccessRequest
	// reveals marks a kind that is newer than the WIT, and so travels in the manifest's extra.
	reveals bool
}

func (p *Plugin) request(kind wit.AccessKind, subject, reason string) {
	p.requests = append(p.requests, request{AccessRequest: wit.AccessRequest{Kind: kind, Subject: subject, Reason: reason}})
}

// RequestRead asks to read a folder of the operator's choice, which appears at the absolute path mount.
func (p *Plugin) RequestRead(mount, reason string) {
	p.request(wit.Read, mount, reason)
}

// RequestWrite asks to read and write a folder of the operator's choice, which appears at mount.
func (p *Plugin) RequestWrite(mount, reason string) {
	p.request(wit.Write, mount, reason)
}

// RequestNet asks to reach an origin over HTTP, or with "{name}" the origin of the URL option name.
func (p *Plugin) RequestNet(origin, reason string) {
	p.request(wit.Net, origin, reason)
}

// RequestEnv asks for an environment variable.
func (p *Plugin) RequestEnv(name, reason string) {
	p.request(wit.Env, name, reason)
}

// Secret is a header that the host adds to requests. The plugin never sees its value.
type Secret struct {
	// Origin is the one origin that receives it, or "{name}" for the origin of the URL option name.
	Origin string
	// Header is, for example, "Authorization", or "?key" for a parameter of the query.
	Header string
	// Prefix goes before the secret, for example "Bearer ".
	Prefix string
}

// RequestSecret asks the host to add a secret to requests.
func (p *Plugin) RequestSecret(secret Secret, reason string) {
	p.requests = append(p.requests, request{AccessRequest: wit.AccessRequest{
		Kind:    wit.Secret,
		Subject: secret.Origin,
		Header:  secret.Header,
		Prefix:  secret.Prefix,
		Reason:  reason,
	}})
}

// RequestReveal asks for a secret's real value, in an environment variable. It is for a secret that
// the plugin must compute with, such as a key that signs.
func (p *Plugin) RequestReveal(variable, reason string) {
	p.requests = append(p.requests, request{wit.AccessRequest{Subject: variable, Reason: reason}, true})
}

// Feature is a part of MCP that a plugin may use only if the operator allows it.
type Feature string

// The features that need a grant.
const (
	FeatureSampling       Feature = "sampling"
	FeatureRoots          Feature = "roots"
	FeatureURLElicitation Feature = "url-elicitation"
	FeatureApps           Feature = "apps"
	FeatureDynamic        Feature = "dynamic"
)

// RequestFeature asks to use a feature.
func (p *Plugin) RequestFeature(feature Feature, reason string) {
	p.request(wit.Allow, string(feature), reason)
}
