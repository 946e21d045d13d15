// A repository's issues through GitHub's GraphQL API, as flat rows. Set GITHUB_TOKEN.
import { defineConfig } from '@weir-data/weir';

const query = `
  query ($owner: String!, $name: String!, $first: Int!, $after: String, $since: DateTime) {
    repository(owner: $owner, name: $name) {
      issues(first: $first, after: $after, filterBy: { since: $since }, orderBy: { field: CREATED_AT, direction: ASC }) {
        edges { node { id number title state updatedAt author { __typename login } } }
        pageInfo { hasNextPage endCursor }
      }
    }
  }`;

/** It is null if the account has been deleted. */
type Author = { __typename: string; login: string } | null;

export default defineConfig({
  name: 'github-graphql',
  sources: {
    issues: {
      type: 'api',
      request: {
        url: 'https://api.github.com/graphql',
        json: { query, variables: { owner: 'nodejs', name: 'undici' } },
      },
      auth: { type: 'bearer', token: '${env:GITHUB_TOKEN}' },
      records: '$.data.repository.issues.edges[*].node',
      paginate: {
        type: 'token',
        in: 'json',
        param: 'variables.after',
        path: 'data.repository.issues.pageInfo.endCursor',
        hasMorePath: 'data.repository.issues.pageInfo.hasNextPage',
        sizeParam: 'variables.first',
        size: 100,
      },
      incremental: { in: 'json', field: 'updatedAt', param: 'variables.since' },
      // Errors come with a 200, at times beside part of the data. Without the last rule, that part would pass for a page.
      responses: [
        { path: 'errors[0].type', equals: 'RATE_LIMITED', means: 'throttled', wait: '1m' },
        { path: 'errors', means: 'error' },
      ],
      hooks: {
        record(issue) {
          const author = issue.author as Author;
          return author?.__typename === 'Bot' ? null : { ...issue, author: author?.login ?? null };
        },
      },
      schedule: 'every 15m',
    },
  },
});
