// Package acceptance tests the provider as users run it: the real executable, under the real
// Terraform and OpenTofu, with the store checked through the official SDKs.
package acceptance
