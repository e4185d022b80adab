import 'graphiql/setup-workers/vite';
import 'graphiql/style.css';
import './page.css';

import { createTransport } from '@graphiql/toolkit';
import { GraphiQL } from 'graphiql';
import { createRoot } from 'react-dom/client';

import defaultQuery from './default.graphql?raw';

const root = document.getElementById('root');
if (!root) {
  throw new Error('graphiql.html has no #root element');
}

// The server answers each request with one JSON document.
const transport = createTransport({ url: '/graphql', supportedMethods: ['POST'], enableIncrementalDelivery: false });

createRoot(root).render(<GraphiQL transport={transport} defaultQuery={defaultQuery} />);
